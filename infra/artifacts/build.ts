import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FALLBACK_FUNCTION, FALLBACK_TIMEOUT_SECONDS } from '../../shared/lambda/settings.ts';
import type { AwsPermission } from '../../shared/policy/declaration.ts';
import { compileForLambda } from '../compiler/compile.ts';
import {
  type Deployment,
  modeIn,
  type PlannedFunction,
  readsCluster,
} from '../config/deployment.ts';
import { fallbackEntry, functionEntry } from './entry.ts';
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
  /** Takes effect if the config has a `vpc`. */
  readonly inVpc: boolean;
  readonly readsCluster: boolean;
  /** What its policies declare. */
  readonly aws: readonly AwsPermission[];
  /** A job has none. */
  readonly routes: readonly BuiltRoute[];
  /** A job's interval, and the clusters in which it runs. */
  readonly schedule?: { readonly everyMinutes: number; readonly clusters: readonly string[] };
}

/** For the functions that the product adds itself, which hold no policy. */
export const NO_POLICIES = { holds: [], inVpc: false, readsCluster: false, aws: [], routes: [] };

/** Lambda gives CPU in proportion to memory, and every write waits for a cold start. */
const DEFAULT_MEMORY_MB = 512;

/** Writes `<outDir>/<function>/index.mjs` for each function, and for the fallback. */
export function buildDeployment(deployment: Deployment, outDir: string): BuiltFunction[] {
  const fallback = {
    ...NO_POLICIES,
    name: FALLBACK_FUNCTION,
    dir: writeArtifact(join(outDir, FALLBACK_FUNCTION), fallbackEntry(deployment)),
    memoryMb: DEFAULT_MEMORY_MB,
    ...behindRoute(FALLBACK_FUNCTION, '$default', FALLBACK_TIMEOUT_SECONDS),
  };
  return [
    ...deployment.functions.map((planned) => buildFunction(deployment, planned, outDir)),
    fallback,
  ];
}

function buildFunction(
  deployment: Deployment,
  planned: PlannedFunction,
  outDir: string,
): BuiltFunction {
  const { name, config, bound } = planned;
  return {
    name,
    description: planned.description,
    holds: [{ name, entry: planned.entry }],
    provisionedConcurrency: config.provisionedConcurrency,
    inVpc: config.inVpc ?? readsCluster(planned),
    readsCluster: readsCluster(planned),
    aws: bound.declaration.aws ?? [],
    routes: [],
    ...(planned.type === 'job' && {
      schedule: {
        everyMinutes: planned.bound.everyMinutes,
        clusters: deployment.clusters
          .filter((cluster) => modeIn(cluster, planned) !== 'off')
          .map((cluster) => cluster.name),
      },
    }),
    dir: writeArtifact(join(outDir, name), functionEntry(deployment, planned)),
    memoryMb: config.memoryMb ?? bound.declaration.memoryMb ?? DEFAULT_MEMORY_MB,
    reservedConcurrency: config.reservedConcurrency,
    layer: layerOf(deployment, planned),
    timeoutSeconds: bound.timeoutSeconds,
    // Access logs show the route's key, so the token has to be one of its parameters.
    ...(planned.type === 'webhook' &&
      behindRoute(name, `POST /${name}/{caller+}`, bound.timeoutSeconds)),
  };
}

/** The gateway gives up before the API server does, whose timeout message would show the URL. */
function behindRoute(name: string, key: string, webhookTimeoutSeconds: number) {
  const timeoutMs = webhookTimeoutSeconds * 900;
  return { routes: [{ name, key, timeoutMs }], timeoutSeconds: Math.ceil(timeoutMs / 1000) };
}

export function writeArtifact(dir: string, source: string): string {
  const code = compileForLambda(source);
  mkdirSync(dir, { recursive: true });
  // Renamed into place, since `dev` may be starting a process from the old one.
  writeFileSync(join(dir, 'index.mjs.new'), code);
  renameSync(join(dir, 'index.mjs.new'), join(dir, 'index.mjs'));
  return dir;
}
