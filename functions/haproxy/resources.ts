import { admitChange, requireName } from '../../shared/dry-run/admit.ts';
import { changeOf, letsObjectGo } from '../../shared/dry-run/overlay.ts';
import { defineValidator, type KubernetesObject } from '../../shared/index.ts';
import { isSameKind, kindOf } from '../../shared/kubernetes/resource.ts';
import { describeViolation } from '../../shared/policy/decision.ts';
import {
  configAccess,
  listAccess,
  needs,
  type Params,
  params,
  resourceOf,
  webFor,
} from './api/params.ts';
import { type Spec, TemplateConfig } from './api/template-config.ts';
import { watchesOf } from './api/watches.ts';
import { loadHaproxy } from './rendering/program.ts';

export default defineValidator({
  description: 'Refuses a change that would give HAProxy a configuration that it cannot load.',
  params,
  on: ({ resources }) => resources.filter(({ guard }) => guard).map(resourceOf),
  operations: ['CREATE', 'UPDATE', 'DELETE'],
  onUnexpectedKind: 'fail',
  failurePolicy: 'Fail',
  timeoutSeconds: 10,
  deadlineShare: 0.8,
  access: (given) => [configAccess(given), ...listAccess(given)],
  ...needs,
  ignoresFinalizers: true,
  namesObjectInWarnings: true,
  metricsByKind: true,
  async validate(context) {
    if (!requireName(context)) return;
    const { namespace, name } = context.params;
    const config = await context.cluster.get(TemplateConfig, { namespace, name });
    const title = `HAProxyTemplateConfig ${namespace}/${name}`;
    if (!config) {
      context.skip(`${title} does not exist`);
      return context.warn(`${title} does not exist, so nothing was checked`);
    }
    if (!guards(config.spec, context.params, context.object)) {
      return context.skip(`${title} does not guard this kind`);
    }

    const { watches, mistakes } = watchesOf(config.spec, context.params);
    if (mistakes.length === 0) {
      const web = webFor(context.params);
      const haproxy = await loadHaproxy(config.spec, context, { ...context.params, web });
      return admitChange(context, {
        ...haproxy,
        watches,
        revision: config.metadata.resourceVersion,
      });
    }
    const excused = letsObjectGo(changeOf(context));
    for (const mistake of mistakes) {
      const message = `phase setup: ${title}: ${describeViolation(mistake)}`;
      if (excused) context.warn(message);
      else context.deny('', message);
    }
  },
});

/** Whether the config wants changes to this object's kind judged. */
function guards(spec: Spec, { resources }: Params, object: KubernetesObject): boolean {
  const { group } = kindOf(object);
  const plural = resources.find((entry) => isSameKind(kindOf(entry), kindOf(object)))?.plural;
  return Object.values(spec.watchedResources).some(
    (watched) =>
      watched.enableValidationWebhook &&
      watched.resources === plural &&
      kindOf({ ...watched, kind: object.kind }).group === group,
  );
}
