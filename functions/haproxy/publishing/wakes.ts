import type { WakeRule } from '../../../shared/index.ts';
import { isSecret } from '../../../shared/policy/scope.ts';
import { type Params, resourceOf } from '../api/params.ts';
import { TemplateConfig } from '../api/template-config.ts';

/** No other Secret should leave the cluster only to wake a job. */
const CERTIFICATES = {
  name: 'gatehouse.dev/tls-secrets',
  expression: "(object == null ? oldObject : object).type == 'kubernetes.io/tls'",
};

/** Any config in the namespace wakes the job, so that one of another name soon gets its status. */
export function wakeRules({ namespace, resources }: Params): WakeRule[] {
  const waking = resources.filter(({ wake }) => wake).map(resourceOf);
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': namespace } };
  return [
    { on: [TemplateConfig], namespaceSelector, includeExemptNamespaces: true },
    { on: waking.filter((resource) => !isSecret(resource)) },
    { on: waking.filter(isSecret), matchConditions: [CERTIFICATES] },
  ].filter(({ on }) => on.length > 0);
}
