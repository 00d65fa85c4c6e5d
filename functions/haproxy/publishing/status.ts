import { isClusterError } from '../../../shared/cluster/api.ts';
import type { Permission } from '../../../shared/cluster/permissions.ts';
import { describeError } from '../../../shared/errors/describe.ts';
import { type JobContext, jsonEqual, type ObjectOf } from '../../../shared/index.ts';
import type { Params } from '../api/params.ts';
import { TemplateConfig } from '../api/template-config.ts';

type Config = ObjectOf<typeof TemplateConfig>;
type Context = JobContext<Params>;

const ConfigStatus = { ...TemplateConfig, subresource: 'status' };

const STATUS_OF_REASON = {
  Published: 'True',
  ObjectsLeftOut: 'True',
  HostUnreachable: 'True',
  Refused: 'False',
  Ignored: 'False',
  Failed: 'Unknown',
};

/** More people may read a config than its output, so `message` quotes nothing that was rendered. */
export interface Standing {
  readonly reason: keyof typeof STATUS_OF_REASON;
  readonly message: string;
}

export function statusAccess({ namespace }: Params): Permission[] {
  return [
    { resource: TemplateConfig, verbs: ['list'], namespace },
    { resource: ConfigStatus, verbs: ['patch'], namespace },
  ];
}

const publisherOf = ({ place }: Context) => `${place.deployment}/${place.function}`;

/** Publishing does not wait on it: the CRD and the grant may be those of an earlier install. */
export async function setStatus(
  config: Config,
  standing: Standing,
  context: Context,
): Promise<void> {
  const { namespace, name = '', generation, resourceVersion } = config.metadata;
  const [before] = config.status?.conditions ?? [];
  const state = STATUS_OF_REASON[standing.reason];
  const now = new Date().toISOString().replace(/\.\d+/, '');
  const condition = {
    type: 'Published',
    status: state,
    ...standing,
    observedGeneration: generation,
    lastTransitionTime: before?.status === state ? before.lastTransitionTime : now,
  };
  const status = { publisher: publisherOf(context), conditions: [condition] };
  if (jsonEqual(status, config.status)) return;
  await context.cluster
    .patch(ConfigStatus, { namespace, name }, { metadata: { resourceVersion }, status })
    .catch((error: unknown) => tell(error, context));
}

/** Tells the other configs in the namespace that they do nothing, unless another job has them. */
export async function markIgnored(context: Context): Promise<void> {
  const { namespace, name } = context.params;
  const publisher = publisherOf(context);
  const message = `${publisher} renders only ${namespace}/${name}; rename this config, or set params.name`;
  const configs = await context.cluster
    .list(TemplateConfig, { namespace, fieldSelector: `metadata.name!=${name}` })
    .catch((error: unknown) => tell(error, context));
  for (const config of configs ?? []) {
    if ((config.status?.publisher ?? publisher) !== publisher) continue;
    await setStatus(config, { reason: 'Ignored', message }, context);
  }
}

function tell(error: unknown, { log }: Context): undefined {
  // The config has changed, and the next pass will speak of it.
  if (isClusterError(error, 409)) return;
  log('the status of a config was not written; run install', { error: describeError(error) });
}
