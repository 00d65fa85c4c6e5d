import { Agent } from 'node:https';
import { buildDeployment } from '../../infra/artifacts/build.ts';
import { loadDeployment } from '../../infra/config/load.ts';
import { startGateway } from '../../infra/gateway/gateway.ts';
import { openServingIdentity } from '../../infra/gateway/serving-identity.ts';
import { localFunction } from '../../infra/local/environment.ts';
import { startSecretStore } from '../../infra/local/secret-store.ts';
import { clusterReleaseOf } from '../../infra/manifests/release.ts';
import { fillIn, functionOf, webhooksIn } from '../../infra/manifests/webhook-configuration.ts';
import { postJson } from '../../infra/operate/post.ts';
import { newToken } from '../../infra/operate/tokens.ts';
import { packagePath } from '../../infra/package-root.ts';
import { startCluster } from '../harness/cluster.ts';
import { configFile, folderWith } from '../harness/files.ts';
import { namespace } from '../harness/objects.ts';
import { files, functions } from './config.ts';
import { FROZEN_NAMESPACE } from './expected.ts';
import { faultyLinkTo } from './faulty-link.ts';

/**
 * The artifacts behind two gateways, with a cluster and a secret store that can fail. Functions are
 * killed behind one gateway only, so that those behind the other live long enough to show a leak.
 */
export async function startRig() {
  const cluster = await startCluster();
  const marker = { name: 'frozen', namespace: FROZEN_NAMESPACE };
  await cluster.apply([
    namespace(FROZEN_NAMESPACE),
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: marker },
  ]);
  const token = newToken();
  const clusterLink = await faultyLinkTo(cluster.server);
  const account = { server: clusterLink.url, ca: cluster.ca, token: 'token-admin' };
  const store = await startSecretStore(async (name) =>
    name.includes('/callers/') ? { token } : account,
  );
  const storeLink = await faultyLinkTo(store.url);

  const deployment = loadDeployment(configFile({ functions }, files));
  const built = buildDeployment(deployment, folderWith());
  const { configurations } = clusterReleaseOf(deployment, deployment.clusters[0]);
  const probe = JSON.stringify(packagePath('test/soak/heap-probe.cjs'));
  const routes = built.flatMap((one) => {
    const target = localFunction(one, storeLink.url);
    target.env.NODE_OPTIONS = `--expose-gc --require ${probe}`;
    return one.routes.map((route) => ({ ...route, target }));
  });
  const heaps = new Map();
  function noteHeap(target, line) {
    if (!line.startsWith('{"event":"heap"')) return;
    const sample = { target, ...JSON.parse(line) };
    heaps.set(sample.pid, [...(heaps.get(sample.pid) ?? []), sample]);
  }
  const identity = await openServingIdentity(folderWith(), () => {});
  const spared = await startGateway({ identity, onLog: noteHeap });
  const doomed = await startGateway({ identity, onLog() {} });
  for (const gateway of [spared, doomed]) gateway.deploy(routes);
  const agent = new Agent({ keepAlive: true, ca: identity.authority.cert });

  return {
    links: { cluster: clusterLink, store: storeLink },
    killFunctions: doomed.killFunctions,
    send({ target, caller }, review, at) {
      const { host } = at % 2 === 0 ? spared : doomed;
      const endpoint = { host, token: caller === 'cluster' ? token : newToken() };
      const webhooks = webhooksIn(fillIn(configurations, endpoint));
      const { clientConfig } = webhooks.find((each) => functionOf(each) === target);
      return postJson(clientConfig.url, JSON.stringify(review), { agent });
    },
    /** For each spared process, its live bytes over time. */
    heapSamples: () => [...heaps.values()],
    async stop() {
      for (const part of [identity, storeLink, clusterLink]) part.close();
      await Promise.all([spared.close(), doomed.close(), store.close(), cluster.stop()]);
    },
  };
}
