import { defineValidator, jsonEqual } from '../../shared/index.ts';
import { isOffline } from '../../shared/simulator/absent-cluster.ts';
import { listAccess, needs, params, resourceOf } from './api/params.ts';
import { readSpec } from './api/spec-mistakes.ts';
import { TemplateConfig } from './api/template-config.ts';
import { schemaAccess } from './fields/schemas.ts';
import { judgeConfig } from './rendering/judge-config.ts';

export default defineValidator({
  description:
    'Refuses an HAProxyTemplateConfig that does not compile, load or pass its own tests.',
  params,
  on: [TemplateConfig],
  includeExemptNamespaces: true,
  failurePolicy: 'Ignore',
  timeoutSeconds: 5,
  deadlineShare: 0.8,
  access: (given) => [...listAccess(given), ...schemaAccess(given.resources.map(resourceOf))],
  judgesOffline: true,
  ...needs,
  ignoresFinalizers: true,
  namesObjectInWarnings: true,
  async validate(context) {
    const { object, oldObject, namespace, name, place, deny, warn } = context;
    if (oldObject && jsonEqual(object.spec, oldObject.spec)) return;
    // Templates read Secrets, so a config that anybody else could create is never rendered.
    const own = `${context.params.namespace}/${context.params.name}`;
    if (`${namespace}/${name}` !== own) {
      warn(
        `the deployment ${place.deployment} neither checks nor publishes this config, but only ${own}; rename it, or set params.namespace and params.name`,
      );
      // Offline there is no Secret to read, and a manifest may get its namespace later.
      if (!isOffline(context.cluster))
        return context.skip('it is not the config that the params name');
    }
    const { spec, mistakes } = readSpec(object.spec);
    for (const { field, message } of mistakes) deny(field, message);
    if (spec) await judgeConfig(spec, context);
  },
});
