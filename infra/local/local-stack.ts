import { join, resolve } from 'node:path';
import { callerSegment } from '../../shared/lambda/paths.ts';
import { accountSecretName, callerSecretName } from '../../shared/secrets/layout.ts';
import { buildDeployment } from '../artifacts/build.ts';
import { chooseCluster, chooseFunction, type Deployment } from '../config/deployment.ts';
import { FunctionPool, type LocalFunction, type OnLog } from '../gateway/function-pool.ts';
import { startGateway } from '../gateway/gateway.ts';
import { openServingIdentity } from '../gateway/serving-identity.ts';
import { type ClusterRelease, clusterReleaseOf } from '../manifests/release.ts';
import { fillIn } from '../manifests/webhook-configuration.ts';
import { type HttpAnswer, postJson } from '../operate/post.ts';
import { type AccountFor, accountsThrough } from './accounts.ts';
import { type LocalCaller, prepareCaller } from './callers.ts';
import { localFunction } from './environment.ts';
import { buildLate } from './late-builds.ts';
import { startQueues } from './queues.ts';
import { startSecretStore } from './secret-store.ts';

export interface LocalStackOptions {
  readonly stateDir: string;
  readonly port?: number;
  readonly accountFor?: AccountFor;
  /** Leaves the build of each artifact to its function's first call. */
  readonly buildsLate?: boolean;
  readonly onLog: OnLog;
}

/** What `cdk deploy` would create, on loopback. A `cluster` left out means the first. */
export interface LocalStack {
  readonly host: string;
  /** PEM */
  readonly ca: string;
  /** Builds the artifacts and switches to them. */
  deploy(deployment: Deployment): Promise<void>;
  /** What to install in a cluster, with this gateway's host, CA and token filled in. */
  release(cluster?: string): ClusterRelease;
  /** Calls a webhook as that cluster's API server would. `policies` narrows a bundle's. */
  post(
    functionName: string,
    body: string,
    cluster?: string,
    policies?: readonly string[],
  ): Promise<HttpAnswer>;
  /** One whole pass of a job, between its woken ones. Rejects if the job fails. */
  runJob(name: string, cluster?: string): Promise<void>;
  /** Calls a woken job as its schedule would. The pass follows from the queue. */
  schedule(name: string, cluster?: string): Promise<void>;
  /** Whether a job has no wake left to answer, and no pass under way from one. */
  isAsleep(name: string): boolean;
  close(): Promise<void>;
}

export async function startLocalStack(
  first: Deployment,
  options: LocalStackOptions,
): Promise<LocalStack> {
  const { port, onLog, accountFor = accountsThrough(undefined) } = options;
  const build = options.buildsLate ? buildLate : buildDeployment;
  const stateDir = resolve(options.stateDir);
  const identity = await openServingIdentity(stateDir, (message) => onLog('gateway', message));
  const { authority } = identity;
  const gateway = await startGateway({ identity, port, onLog });
  const { host } = gateway;
  const secrets = new Map<string, () => Promise<object>>();
  const store = await startSecretStore(async (name) => secrets.get(name)?.());
  const queues = await startQueues(onLog);
  const callers = new Map<string, LocalCaller>();
  let deployment = first;
  let jobs: LocalFunction[] = [];
  const clusterNamed = (name?: string) =>
    chooseCluster(deployment.clusters, name, { orFirst: true });
  const eventFor = (cluster?: string) => JSON.stringify({ cluster: clusterNamed(cluster).name });

  const stack: LocalStack = {
    host,
    ca: authority.cert,
    async deploy(next) {
      const built = build(next, join(stateDir, 'functions'));
      for (const cluster of next.clusters) {
        const caller = await prepareCaller(join(stateDir, 'clusters', cluster.name), cluster, {
          host,
          authority,
        });
        const owner = { deployment: next.name, cluster: cluster.name };
        callers.set(cluster.name, caller);
        secrets.set(callerSecretName(owner), async () => ({ token: caller.token }));
        for (const { name } of built) {
          const place = { ...owner, function: name };
          secrets.set(accountSecretName(place), () => accountFor(place));
        }
      }
      const routes = built.flatMap((one) => {
        const target = localFunction(one, store.url, queues.url);
        return one.routes.map((route) => ({ ...route, target }));
      });
      const woken = built.flatMap((one) => {
        const { visibilitySeconds } = one;
        return visibilitySeconds
          ? { ...localFunction(one, store.url, queues.url), visibilitySeconds }
          : [];
      });
      queues.deploy(next.name, woken);
      gateway.deploy(routes, next.config.throttle);
      jobs = built.filter(({ schedule }) => schedule).map((one) => localFunction(one, store.url));
      deployment = next;
    },
    release(name) {
      // IAM roles do not exist here, so every cluster gets service accounts.
      const release = clusterReleaseOf(deployment, {
        ...clusterNamed(name),
        access: {},
        standby: undefined,
      });
      const endpoint = { host, ca: authority.cert, token: callers.get(release.name)?.token };
      return { ...release, configurations: fillIn(release.configurations, endpoint) };
    },
    post(functionName, body, cluster, policies) {
      const { name, auth } = clusterNamed(cluster);
      const { token, certificate } = callers.get(name) ?? {};
      const url = `https://${host}/${functionName}/${callerSegment(name, policies)}${auth === 'path' ? `/${token}` : ''}`;
      const headers = auth === 'bearer' ? { authorization: `Bearer ${token}` } : {};
      return postJson(url, body, { ca: authority.cert, headers, ...certificate });
    },
    async runJob(name, cluster) {
      const pool = new FunctionPool(chooseFunction(jobs, name, 'job'), onLog);
      const pass = () => pool.invoke(eventFor(cluster)).finally(() => pool.kill());
      await (queues.of(name)?.queue.holding(clusterNamed(cluster).name, pass) ?? pass());
    },
    async schedule(name, cluster) {
      await (queues.of(name)?.pool.invoke(eventFor(cluster)) ?? stack.runJob(name, cluster));
    },
    isAsleep: (name) => queues.of(name)?.queue.isEmpty ?? true,
    async close() {
      identity.close();
      await Promise.all([gateway.close(), store.close(), queues.close()]);
    },
  };
  await stack.deploy(first).catch(async (error: unknown) => {
    await stack.close();
    throw error;
  });
  return stack;
}
