import * as z from 'zod/mini';
import {
  dnsLabel,
  isDnsSubdomain,
  labelKey,
  labelValue,
  regularExpression,
} from '../../../shared/index.ts';
import { GROUP, matchesWhole } from './keys.ts';
import { fullName } from './kinds.ts';
import { isAlwaysPropagated, wellKnownKind } from './propagated-kinds.ts';

const resource = z
  .strictObject({
    group: z
      ._default(z.string(), '')
      .check(z.refine((group) => group === '' || isDnsSubdomain(group), 'must be an API group'))
      .check(z.describe('The API group. Leave it out for the core group.')),
    resource: dnsLabel.check(z.describe('The plural, such as `secrets`.')),
    kind: z
      .optional(z.string().check(z.regex(/^[A-Z][A-Za-z0-9]*$/, 'must be a kind, like Widget')))
      .check(
        z.describe(
          'The kind. It is needed for custom resources and the less common built-in kinds.',
        ),
      ),
    version: z._default(dnsLabel, 'v1').check(z.describe('The version to read and write.')),
  })
  .check(
    z.superRefine(({ group, resource: plural, kind }, context) => {
      const flag = (key: string, message: string) =>
        context.addIssue({ code: 'custom', path: [key], message });
      if (isAlwaysPropagated({ group, plural })) flag('resource', 'always propagates; remove it');
      else if (group === GROUP) flag('group', "is HNC's own, and cannot propagate");
      else if (!kind && !wellKnownKind({ group, plural })) {
        flag('kind', `is required, since ${fullName({ group, plural })} is not a well-known kind`);
      }
    }),
  );

const keyPatterns = z._default(
  z.array(
    z.pipe(
      regularExpression,
      z.string().check(z.refine((one) => !matchesWhole(one, GROUP), `must not match ${GROUP}`)),
    ),
  ),
  [],
);

export const hncParams = z
  .strictObject({
    resources: z
      ._default(z.array(resource), [])
      .check(
        z.refine(
          (all) => new Set(all.map((one) => `${one.resource}.${one.group}`)).size === all.length,
          'must name each resource once',
        ),
      )
      .check(
        z.describe(
          'The kinds that the HNCConfiguration may propagate, in addition to Roles and RoleBindings.',
        ),
      ),
    bypassGroup: z
      .optional(z.string().check(z.minLength(1, 'must not be empty')))
      .check(z.describe('A group that skips every check, as the reconciler always does.')),
    excludedNamespaces: z
      ._default(z.array(dnsLabel), ['kube-system', 'kube-public', 'kube-node-lease', 'hnc-system'])
      .check(
        z.describe(
          "Namespaces that take no part. The deployment's own namespace is always excluded too.",
        ),
      ),
    includedNamespacePattern: z
      .optional(regularExpression)
      .check(z.describe('If set, only namespaces whose whole name matches take part.')),
    managedLabels: keyPatterns.check(
      z.describe(
        'The labels that a hierarchy may set on its namespaces. Each is a pattern that must match a whole key.',
      ),
    ),
    managedAnnotations: keyPatterns.check(
      z.describe(
        'The annotations that a hierarchy may set, as patterns like those of `managedLabels`.',
      ),
    ),
    noPropagationLabels: z
      ._default(z.record(labelKey, labelValue), { 'cattle.io/creator': 'norman' })
      .check(z.describe('An object with any one of these labels never propagates.')),
    unpropagatedLabels: z
      ._default(z.array(labelKey), [])
      .check(z.describe("Keys of a source's labels that its copies do not get.")),
    unpropagatedAnnotations: z
      ._default(z.array(labelKey), [])
      .check(z.describe("Keys of a source's annotations that its copies do not get.")),
    quotas: z
      ._default(z.boolean(), false)
      .check(z.describe('Makes each HierarchicalResourceQuota hold for its whole subtree.')),
    aggregateRoles: z
      ._default(z.boolean(), false)
      .check(z.describe("Adds HNC's kinds to Kubernetes' `admin`, `edit` and `view` roles.")),
  })
  .check(
    z.meta({ examples: [{ resources: [{ resource: 'configmaps' }], managedLabels: ['team'] }] }),
  );

export type Params = z.output<typeof hncParams>;
