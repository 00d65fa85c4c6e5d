import { stringifyJson } from '../../shared/json/codec.ts';
import type { ClusterSettings, FunctionSettings } from '../../shared/lambda/settings.ts';
import { FALLBACK_FUNCTION } from '../../shared/lambda/settings.ts';
import {
  type Cluster,
  type Deployment,
  modeIn,
  type PlannedFunction,
  readsCluster,
} from '../config/deployment.ts';
import { deployedPolicy, isPlannedAudit, type PlannedAudit } from '../config/plan-audit.ts';

const SERVICES = "import { lambdaServices } from './shared/lambda/services.ts';";

/** The source of a function's `index.mjs`: its policy, its settings and only the parts it uses. */
export function functionEntry(deployment: Deployment, planned: PlannedFunction): string {
  const { imports, definition } = isPlannedAudit(planned)
    ? auditSource(deployment, planned)
    : sourceOf(planned, 'definition');
  const [bind, handler] =
    planned.type === 'job' ? ['bindJob', 'jobHandler'] : ['bindPolicy', 'webhookHandler'];
  const reads = planned.type === 'job' || readsCluster(planned);
  const eks = deployment.clusters.some(({ access }) => access.eks) ? 'eksAccount' : 'undefined';
  // esbuild drops a TypeScript import that is never used, and the code behind it.
  return `
    ${imports}
    import { eksAccount } from './shared/cluster/eks-account.ts';
    import { parseJson } from './shared/json/codec.ts';
    import { withClusterAccess } from './shared/lambda/cluster-access.ts';
    import { jobHandler } from './shared/lambda/job-handler.ts';
    import { webhookHandler } from './shared/lambda/webhook-handler.ts';
    import { bindPolicy } from './shared/policy/bind.ts';
    import { bindJob } from './shared/policy/run-job.ts';
    ${SERVICES}
    const settings = ${literal(functionSettings(deployment, planned))};
    const services = ${reads ? `withClusterAccess(lambdaServices(), settings, ${eks})` : 'lambdaServices()'};
    export const handler = ${handler}(${bind}(${definition}, ${literal(planned.settings)}), settings, services);
  `;
}

function sourceOf({ module, member }: PlannedFunction, variable: string) {
  return {
    imports: `import ${variable} from ${JSON.stringify(module)};`,
    definition: member ? `${variable}.members[${JSON.stringify(member)}]` : variable,
  };
}

/** An audit job's bundle also holds each policy that it judges by. */
function auditSource({ clusters }: Deployment, audit: PlannedAudit) {
  const job = sourceOf(audit, 'definition');
  const policies = audit.audited.map((webhook, index) => {
    const { imports, definition } = sourceOf(webhook, `policy${index}`);
    const { bound: _, ...rest } = deployedPolicy(webhook, clusters);
    const bound = `bindPolicy(${definition}, ${literal(webhook.settings)})`;
    return { imports, code: `{ ...${literal(rest)}, bound: ${bound} }` };
  });
  return {
    imports: [job, ...policies].map(({ imports }) => imports).join('\n'),
    definition: `${job.definition}.over([${policies.map(({ code }) => code)}], ${literal(audit.leftOut)})`,
  };
}

export function fallbackEntry(deployment: Deployment): string {
  return `
    import { parseJson } from './shared/json/codec.ts';
    import { fallbackHandler } from './shared/lambda/fallback-handler.ts';
    ${SERVICES}
    export const handler = fallbackHandler(${literal(functionSettings(deployment))}, lambdaServices());
  `;
}

function functionSettings(deployment: Deployment, planned?: PlannedFunction): FunctionSettings {
  const settingsOf = (cluster: Cluster): ClusterSettings => ({
    auth:
      cluster.auth === 'mtls'
        ? { type: 'mtls', commonName: commonNameOf(cluster) }
        : { type: cluster.auth },
    mode: planned ? modeIn(cluster, planned) : 'off',
    eks: cluster.access.eks,
  });
  return {
    deployment: deployment.name,
    function: planned?.name ?? FALLBACK_FUNCTION,
    clusters: Object.fromEntries(
      deployment.clusters.map((cluster) => [cluster.name, settingsOf(cluster)]),
    ),
  };
}

export function commonNameOf(cluster: Cluster): string {
  return cluster.commonName ?? cluster.name;
}

/** Users' values go in as one string, so that none of them is ever read as code. */
function literal(value: unknown): string {
  return `parseJson(${JSON.stringify(stringifyJson(value))})`;
}
