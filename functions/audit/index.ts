import * as z from 'zod/mini';
import { defineJudgingJob } from '../../shared/policy/define.ts';
import { creationTargets } from '../../shared/policy/deployed.ts';
import { accessFor, wildcardWarnings } from './access.ts';
import { auditOnce } from './pass.ts';

const resource = z
  .string()
  .check(
    z.regex(
      /^([a-z0-9-]+|\*(?=\.))(\.[a-z0-9-]+)*$/,
      'must be a plural with its group, such as configmaps, deployments.apps or *.example.com',
    ),
  );

const params = z.strictObject({
  resources: z
    .optional(z.array(resource))
    .check(
      z.describe(
        'More kinds to list for the policies that are on every kind. Write each as `plural.group`.',
      ),
    ),
  registries: z
    ._default(z.boolean(), false)
    .check(
      z.describe('Also judge by the policies that contact image registries and need no IAM role.'),
    ),
  maxFindings: z
    ._default(z.int().check(z.minimum(0)), 1000)
    .check(z.describe('The most findings that one pass logs. All of them are counted.')),
  maxFindingsPerNamespace: z
    .optional(z.int().check(z.minimum(0)))
    .check(
      z.describe(
        'The most findings that are logged for one namespace, so that it cannot crowd out others.',
      ),
    ),
});

export default defineJudgingJob({
  description: "Judges what is already in a cluster by the deployment's policies, on a schedule.",
  params,
  everyMinutes: 60,
  memoryMb: 1024,
  readsRegistries: ({ registries }) => registries,
  judgesBy: (policy) => creationTargets(policy).length > 0,
  access: ({ resources }, policies) => accessFor(policies, resources),
  warnings: ({ resources }, policies) => (resources ? [] : wildcardWarnings(policies)),
  run: auditOnce,
});
