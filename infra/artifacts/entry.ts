import { stringifyJson } from '../../shared/json/codec.ts';
import type { CodeSpec } from '../../shared/lambda/bind-all.ts';
import { type ClusterSettings, FALLBACK_FUNCTION } from '../../shared/lambda/settings.ts';
import { sideFileName } from '../../shared/lambda/side-files.ts';
import type { FunctionSpec } from '../../shared/lambda/start.ts';
import { conditionsOnObject } from '../../shared/policy/ratchet.ts';
import { WAKER_FUNCTION } from '../../shared/wake/names.ts';
import {
  type Cluster,
  chosenTokenCacheSeconds,
  type Deployment,
  deployedPolicy,
  hasConditions,
  modesOf,
  type PlannedFunction,
  type PlannedPolicy,
  readsCluster,
} from '../config/deployment.ts';
import { formsOf } from '../config/forms.ts';
import type { PlannedLambda } from '../config/lambdas.ts';
import { awsNameOf } from '../config/stacks.ts';
import { isWoken, wakerViewOf, wokenJobsOf } from '../config/wakes.ts';

/** What goes into a function's artifact. */
export interface ArtifactSource {
  /** The source of `index.mjs`, with a placeholder for the spec. */
  readonly entry: string;
  /** A string literal. Users' values go in as one string, so that none is ever read as code. */
  readonly spec: string;
  readonly files: ReadonlyMap<string, Uint8Array>;
}

/** As the compiler leaves it. The spec is put in afterwards, so that stacks can share the code. */
const SPEC_PLACEHOLDER = '"the spec of this Gatehouse function"';

export function withSpec(compiledEntry: string, { spec }: ArtifactSource): string {
  return compiledEntry.replace(SPEC_PLACEHOLDER, () => spec);
}

/** What an entry can hand to `start`, and where each is. */
const PARTS = {
  webhookHandler: 'lambda/webhook-handler',
  jobHandler: 'lambda/job-handler',
  wokenJobHandler: 'lambda/woken-job-handler',
  wakerHandler: 'lambda/waker-handler',
  fallbackHandler: 'lambda/fallback-handler',
  withClusterAccess: 'lambda/cluster-access',
  eksAccount: 'cluster/eks-account',
  judgeTogether: 'lambda/bundle',
  meetsConditions: 'simulator/conditions',
};

/** A function's policies, its settings, and only the parts that it uses. */
export function artifactSourceOf(deployment: Deployment, lambda: PlannedLambda): ArtifactSource {
  const { name, bundle, policies, job } = lambda;
  const held = [...policies, ...(job ? [job] : [])].flatMap(formsOf);
  // The members of a set come from one recipe, and a folder has a recipe for each of its parts.
  const recipes: PlannedFunction[] = [];
  for (const planned of held) if (!recipes.some(isRecipeOf(planned))) recipes.push(planned);
  const addressOf = (planned: PlannedFunction) => ({
    module: recipes.findIndex(isRecipeOf(planned)),
    member: planned.member,
  });
  const codeOf = <P extends PlannedFunction>(planned: P): CodeSpec<P['settings']> => {
    const formOf = (form: P) => ({ ...addressOf(form), settings: form.settings });
    const clusters = [...(planned.variants ?? [])];
    const variants = formsOf(planned)
      .slice(1)
      .map((form) => ({
        ...formOf(form),
        clusters: clusters.filter(([, other]) => other === form).map(([cluster]) => cluster),
      }));
    return { ...formOf(planned), ...(variants.length > 0 && { variants }) };
  };
  const stack = awsNameOf(deployment);
  const spec: FunctionSpec = {
    deployment: deployment.name,
    stack: stack === deployment.name ? undefined : stack,
    function: name,
    bundle,
    woken:
      name === WAKER_FUNCTION
        ? wokenJobsOf(deployment).map((one) => wakerViewOf(deployment, one))
        : undefined,
    clusters: Object.fromEntries(deployment.clusters.map((one) => [one.name, settingsOf(one)])),
    tokenCacheSeconds: chosenTokenCacheSeconds(deployment),
    data: recipes.map(({ data }) => data),
    policies: policies.map((planned) => {
      const { name, filter, modes } = deployedPolicy(deployment, planned);
      return { name, filter, modes, ...codeOf(planned) };
    }),
    job: job && {
      ...codeOf(job),
      modes: modesOf(deployment.clusters, job),
    },
  };
  const [handler, ...optional] = partsOf(deployment, lambda);
  const entry = `
    import { start } from './shared/lambda/start.ts';
    ${[handler, ...optional].map((part) => `import { ${part} } from './shared/${PARTS[part]}.ts';`).join('')}
    ${recipes.map((recipe, at) => `import module${at} from ${JSON.stringify(importPathOf(recipe, recipes))};`).join('')}
    export const handler = start(${SPEC_PLACEHOLDER}, {
      modules: [${recipes.map((_, at) => `module${at}`)}], makeHandler: ${handler}, ${optional}
    });`;
  const files = recipes.flatMap(({ files = [] }, at) =>
    [...files].map(([file, content]) => [sideFileName(at, file), content] as const),
  );
  return { entry, spec: JSON.stringify(stringifyJson(spec)), files: new Map(files) };
}

function isRecipeOf({ entry, module, data }: PlannedFunction) {
  return (other: PlannedFunction) =>
    other.entry === entry && other.module === module && other.data === data;
}

/** With a suffix, a second entry for the same file gets an instance of it, and so state, of its own. */
function importPathOf(recipe: PlannedFunction, recipes: readonly PlannedFunction[]): string {
  const isFirst = recipes.find(({ module }) => module === recipe.module) === recipe;
  return isFirst ? recipe.module : `${recipe.module}?${recipe.entry}`;
}

type Part = keyof typeof PARTS;

function partsOf(
  { clusters }: Deployment,
  { name, bundle, job, owners, policies }: PlannedLambda,
): [Part, ...Part[]] {
  if (name === FALLBACK_FUNCTION) return ['fallbackHandler'];
  if (name === WAKER_FUNCTION) return ['wakerHandler'];
  const jobHandler = job && isWoken(job) ? 'wokenJobHandler' : 'jobHandler';
  const parts: [Part, ...Part[]] = [job ? jobHandler : 'webhookHandler'];
  if (job || owners.some(readsCluster)) {
    parts.push('withClusterAccess');
    if (clusters.some(({ access }) => access.eks)) parts.push('eksAccount');
  }
  if (bundle) parts.push('judgeTogether');
  // No API server tries a policy's conditions for a job that judges by it.
  const needsCel = job ? hasConditions : ratchetsUnderConditions;
  if (policies.flatMap(formsOf).some(needsCel)) parts.push('meetsConditions');
  return parts;
}

/** Only CEL can tell whether such a policy had the stored object in its reach. */
function ratchetsUnderConditions({ bound, config: filter }: PlannedPolicy): boolean {
  const ratchets = bound.policy.type === 'validator' && bound.ratchet;
  return ratchets && conditionsOnObject({ bound, filter }).length > 0;
}

function settingsOf(cluster: Cluster): ClusterSettings {
  const { auth, access } = cluster;
  return {
    auth: auth === 'mtls' ? { type: auth, commonName: commonNameOf(cluster) } : { type: auth },
    eks: access.eks,
  };
}

export function commonNameOf(cluster: Cluster): string {
  return cluster.commonName ?? cluster.name;
}
