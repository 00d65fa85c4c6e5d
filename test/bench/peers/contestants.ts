import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { buildDeployment } from '../../../infra/artifacts/build.ts';
import { loadDeployment } from '../../../infra/config/load.ts';
import { createAuthority, issueServerCertificate } from '../../../infra/gateway/certificates.ts';
import { localFunction } from '../../../infra/local/environment.ts';
import { startSecretStore } from '../../../infra/local/secret-store.ts';
import { newToken } from '../../../infra/operate/tokens.ts';
import { packagePath } from '../../../infra/package-root.ts';
import { startCluster } from '../../harness/cluster.ts';
import { configFile, folderWith } from '../../harness/files.ts';
import { CACHE, findOrInstall } from '../../harness/install-parts.ts';
import { namespace } from '../../harness/objects.ts';
import { TASKS } from './reviews.ts';

const PEPR = 'pepr@1.1.4';
const OPA = { programs: ['opa'], conda: { prefix: 'opa', packages: ['opa=1.17'] } };

const server = (file) => packagePath(`test/bench/peers/servers/${file}`);

/** Each contestant maps a task and a port to the process that serves it there. */
export async function prepareContestants() {
  const authority = await createAuthority();
  const { cert, key } = await issueServerCertificate(authority);
  const tls = folderWith({ cert, key });
  const token = newToken();
  const store = await startSecretStore(async () => ({ token }));
  const built = buildArtifacts();
  const [opa, peprModules, cluster] = [installOpa(), installPepr(), await clusterForPepr()];

  const behindFront = (artifact, port, env) => ({
    command: [process.execPath, server('front.cjs')],
    env: { ...env, ARTIFACT: artifact, CERT: cert, KEY: key, PORT: port },
  });
  const ours = (prefix) => (task, port) => {
    const name = `${prefix}-${task}`;
    const { dir, env } = localFunction(
      built.find((one) => one.name === name),
      store.url,
    );
    return { ...behindFront(join(dir, 'index.mjs'), port, env), path: `/${name}/default/${token}` };
  };
  const contestants = {
    Gatehouse: ours('own'),
    Bounded: ours('bounded'),
    'Built-ins': ours('built-in'),
    Pepr: (task, port) => ({
      command: [process.execPath, server('pepr.cjs')],
      path: `/${task === 'mutate' ? task : 'validate'}/${token}`,
      env: {
        TASK: task,
        NODE_ENV: 'production',
        NODE_PATH: peprModules,
        KUBECONFIG: cluster.kubeconfig,
        PEPR_API_PATH: token,
        SSL_CERT_PATH: join(tls, 'cert'),
        SSL_KEY_PATH: join(tls, 'key'),
        PORT: port,
      },
    }),
    OPA: (task, port) => ({
      command: [
        ...[opa, 'run', '--server', '--skip-version-check', `--addr=127.0.0.1:${port}`],
        ...[`--tls-cert-file=${join(tls, 'cert')}`, `--tls-private-key-file=${join(tls, 'key')}`],
        server('admission.rego'),
      ],
      path: `/v0/data/admission/${task}`,
      env: {},
    }),
    'Bare Node': (task, port) => ({ ...behindFront(server('bare.mjs'), port), path: `/${task}` }),
  };
  return {
    contestants,
    ca: authority.cert,
    artifactBytes: Math.max(
      ...built
        .filter(({ name }) => name.startsWith('own-'))
        .map(({ dir }) => statSync(join(dir, 'index.mjs')).size),
    ),
    stop: () => Promise.all([store.close(), cluster.stop()]),
  };
}

const BUILT_INS = {
  mutate: { use: 'default-labels', params: { labels: { team: 'platform' } } },
  validate: { use: 'pod-naming', params: { pattern: 'kuku' } },
  images: { use: 'allowed-images', params: { registries: ['docker.io'], forbidLatest: true } },
};

/** Each task three times: as a user writes it, the same declared `bounded`, and by a built-in. */
function buildArtifacts() {
  const [functions, files] = [{}, {}];
  for (const task of TASKS) {
    const own = packagePath(`test/bench/peers/policies/${task}.ts`);
    functions[`own-${task}`] = { use: own };
    functions[`bounded-${task}`] = { use: `./${task}.ts` };
    functions[`built-in-${task}`] = BUILT_INS[task];
    files[`${task}.ts`] = `
      import policy from ${JSON.stringify(own)};
      export default { ...policy, declare: (given) => ({ ...policy.declare(given), bounded: true }) };`;
  }
  return buildDeployment(loadDeployment(configFile({ functions }, files)), folderWith());
}

function installOpa() {
  const found = findOrInstall(OPA);
  if (!found) throw new Error('put opa on the PATH, or install micromamba to have it fetched');
  return found.opa;
}

function installPepr() {
  const dir = join(CACHE, PEPR.replace('@', '-'));
  if (!existsSync(join(dir, 'node_modules/pepr'))) {
    mkdirSync(dir, { recursive: true });
    execFileSync('npm', ['install', '--ignore-scripts', '--no-audit', '--prefix', dir, PEPR]);
  }
  return join(dir, 'node_modules');
}

/** Pepr serves nothing until it has read its store from a cluster. */
async function clusterForPepr() {
  const cluster = await startCluster();
  const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  await cluster.apply([
    namespace('pepr-system'),
    {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'peprstores.pepr.dev' },
      spec: {
        group: 'pepr.dev',
        scope: 'Namespaced',
        names: { kind: 'PeprStore', plural: 'peprstores' },
        versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
      },
    },
  ]);
  await cluster.kubectl(['wait', '--for=condition=Established', 'crd/peprstores.pepr.dev']);
  return cluster;
}
