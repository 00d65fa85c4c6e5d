import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { distinct } from '../../shared/json/distinct.ts';
import { FALLBACK_FUNCTION } from '../../shared/lambda/settings.ts';
import { SIDE_FILE_PREFIX } from '../../shared/lambda/side-files.ts';
import type { AwsPermission } from '../../shared/policy/declaration.ts';
import { DEFAULT_TIMEOUT_SECONDS, gatewayLimitMs } from '../../shared/policy/time-limits.ts';
import { WATCHDOG_ENVIRONMENT } from '../../shared/policy/watchdog.ts';
import { WAKE_TIMEOUT_SECONDS, wokenLimitsOf } from '../../shared/wake/limits.ts';
import { WAKER_FUNCTION, wakeNameOf } from '../../shared/wake/names.ts';
import { compileForLambda } from '../compiler/compile.ts';
import { type Deployment, modeIn, readsCluster } from '../config/deployment.ts';
import { formsOf } from '../config/forms.ts';
import {
  hasOwnLambda,
  lambdasOf,
  largest,
  type PlannedLambda,
  timeoutSecondsOf,
} from '../config/lambdas.ts';
import { isFromFolder } from '../config/plan-folder.ts';
import { standsByFor } from '../config/stacks.ts';
import { isWoken, wokenJobsOf } from '../config/wakes.ts';
import { type ArtifactSource, artifactSourceOf, withSpec } from './entry.ts';
import { type Layer, layerOf } from './layer.ts';

export interface BuiltRoute {
  /** The function's name, or that of a policy whose own path it serves. */
  readonly name: string;
  readonly key: string;
  readonly timeoutMs: number;
}

/** One Lambda, described once for the stack and the local gateway alike. */
export interface BuiltFunction {
  readonly name: string;
  /** Holds `index.mjs`. */
  readonly dir: string;
  readonly description?: string;
  /** The policies and the job whose code it runs, each with its key under `functions`. */
  readonly holds: readonly { readonly name: string; readonly entry: string }[];
  readonly memoryMb: number;
  readonly timeoutSeconds: number;
  readonly reservedConcurrency?: number;
  readonly provisionedConcurrency?: number;
  readonly layer?: Layer;
  readonly environment?: Readonly<Record<string, string>>;
  /** Takes effect if the config has a `vpc`. */
  readonly inVpc: boolean;
  readonly readsCluster: boolean;
  /** What its policies declare. */
  readonly aws: readonly AwsPermission[];
  /** A job has none. */
  readonly routes: readonly BuiltRoute[];
  /** A job's interval, and the clusters in which it runs. */
  readonly schedule?: { readonly everyMinutes: number; readonly clusters: readonly string[] };
  /** Of a woken job's queue. No other function has one. */
  readonly visibilitySeconds?: number;
}

/** For the functions that the product adds itself, which hold no policy. */
export const NO_POLICIES = { holds: [], inVpc: false, readsCluster: false, aws: [], routes: [] };

/** Lambda gives CPU in proportion to memory, and every write waits for a cold start. */
const DEFAULT_MEMORY_MB = 512;

/** Writes an artifact, `<outDir>/<function>/index.mjs`, for each Lambda of the deployment. */
export function buildDeployment(deployment: Deployment, outDir: string): BuiltFunction[] {
  return functionsOf(deployment, (lambda) => {
    const source = artifactSourceOf(deployment, lambda);
    const code = withSpec(compileOnce(deployment, source.entry), source);
    return writeArtifact(join(outDir, lambda.name), code, source.files);
  });
}

/** Each Lambda of the deployment, with the folder that `dirOf` gives for its artifact. */
export function functionsOf(
  deployment: Deployment,
  dirOf: (lambda: PlannedLambda) => string,
): BuiltFunction[] {
  const added = (name: string, routes: BuiltRoute[]) => ({
    ...NO_POLICIES,
    name,
    dir: dirOf({ name, policies: [], owners: [] }),
    memoryMb: DEFAULT_MEMORY_MB,
    ...behind(routes),
  });
  const fallback = added(FALLBACK_FUNCTION, [
    {
      name: FALLBACK_FUNCTION,
      key: '$default',
      timeoutMs: gatewayLimitMs(DEFAULT_TIMEOUT_SECONDS),
    },
  ]);
  const wakeRoutes = wokenJobsOf(deployment).map(({ name }) =>
    routeTo(wakeNameOf(name), WAKE_TIMEOUT_SECONDS),
  );
  const waker = wakeRoutes.length > 0 ? [added(WAKER_FUNCTION, wakeRoutes)] : [];
  const built = lambdasOf(deployment).map((lambda) => ({
    ...needsOf(deployment, lambda),
    ...triggerOf(deployment, lambda),
    dir: dirOf(lambda),
  }));
  return [...built, ...waker, fallback];
}

const compiledFor = new WeakMap<object, Map<string, string>>();

/** Within one reading of a config, equal entries have equal code, in whichever function or stack. */
function compileOnce({ config }: Deployment, entry: string): string {
  const compiled = compiledFor.get(config.functions) ?? new Map<string, string>();
  compiledFor.set(config.functions, compiled);
  const code = compiled.get(entry) ?? compileForLambda(entry);
  compiled.set(entry, code);
  return code;
}

function needsOf(deployment: Deployment, lambda: PlannedLambda) {
  const { name, description, policies, job } = lambda;
  const owners = lambda.owners.flatMap(formsOf);
  const memory = owners.map(
    ({ config, bound }) => config.memoryMb ?? bound.declaration.memoryMb ?? DEFAULT_MEMORY_MB,
  );
  return {
    name,
    description,
    holds: [...policies, ...(job ? [job] : [])].map(({ name, entry }) => ({ name, entry })),
    memoryMb: Math.max(...memory),
    reservedConcurrency: largest(lambda, 'reservedConcurrency'),
    provisionedConcurrency: largest(lambda, 'provisionedConcurrency'),
    layer: owners.map((planned) => layerOf(deployment, planned)).find(Boolean),
    environment: policies.flatMap(formsOf).every(({ bound }) => bound.declaration.bounded)
      ? undefined
      : WATCHDOG_ENVIRONMENT,
    inVpc: owners.some((planned) => planned.config.inVpc ?? readsCluster(planned)),
    readsCluster: owners.some(readsCluster),
    aws: distinct(owners.flatMap(({ bound }) => bound.declaration.aws ?? [])),
  };
}

/** What calls a function: its schedule, or its routes. */
function triggerOf(deployment: Deployment, lambda: PlannedLambda) {
  const { job, policies } = lambda;
  if (job) {
    const { everyMinutes, timeoutSeconds } = job.bound;
    // A cluster's schedule is in its own stack alone, or two stacks would each make a pass.
    const active = deployment.clusters.filter(
      (cluster) => modeIn(cluster, job) !== 'off' && !standsByFor(cluster, deployment),
    );
    const clusters = active.map(({ name }) => name);
    const scheduled = { routes: [], timeoutSeconds, schedule: { everyMinutes, clusters } };
    if (!isWoken(job)) return scheduled;
    const { functionSeconds, visibilitySeconds } = wokenLimitsOf(timeoutSeconds);
    return { ...scheduled, timeoutSeconds: functionSeconds, visibilitySeconds };
  }
  // A bundle serves its members' own paths too, for webhooks that were installed before it.
  const members = policies.filter((planned) => !hasOwnLambda(planned) && !isFromFolder(planned));
  return behind([
    routeTo(lambda.name, timeoutSecondsOf(lambda)),
    ...members.map(({ name, bound }) => routeTo(name, bound.timeoutSeconds)),
  ]);
}

function routeTo(name: string, webhookTimeoutSeconds: number): BuiltRoute {
  // Access logs show the route's key, so the token has to be one of its parameters.
  return { name, key: `POST /${name}/{caller+}`, timeoutMs: gatewayLimitMs(webhookTimeoutSeconds) };
}

function behind(routes: BuiltRoute[]) {
  const longestMs = Math.max(...routes.map(({ timeoutMs }) => timeoutMs));
  return { routes, timeoutSeconds: Math.ceil(longestMs / 1000) };
}

/** Makes `dir` hold the code as `index.mjs`, the side files, and no side file of before. */
export function writeArtifact(
  dir: string,
  code: string,
  files: ArtifactSource['files'] = new Map(),
): string {
  const contents = [...files, ['index.mjs', code] as const];
  mkdirSync(dir, { recursive: true });
  for (const [name, content] of contents) {
    // Renamed into place, since `dev` may be starting a process from the old one.
    writeFileSync(join(dir, `${name}.new`), content);
    renameSync(join(dir, `${name}.new`), join(dir, name));
  }
  for (const name of readdirSync(dir)) {
    if (name.startsWith(SIDE_FILE_PREFIX) && !files.has(name)) rmSync(join(dir, name));
  }
  return dir;
}
