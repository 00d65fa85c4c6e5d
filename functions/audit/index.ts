import * as z from 'zod/mini';
import { defineJob } from '../../shared/index.ts';
import type { BuiltInJobContext } from '../../shared/policy/run-job.ts';
import type { AuditingJob } from '../../shared/simulator/auditing-job.ts';
import { accessFor } from './access.ts';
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
    ._default(z.array(resource), [])
    .check(z.describe('More kinds to list, for policies that are on every kind: `plural.group`.')),
  maxFindings: z
    ._default(z.int().check(z.minimum(0)), 1000)
    .check(z.describe('The most findings that one pass logs. All of them are counted.')),
});

const over: AuditingJob['over'] = (policies, leftOut) =>
  defineJob({
    description: "Judges what is already in a cluster by the deployment's policies, on a schedule.",
    params,
    everyMinutes: 60,
    memoryMb: 1024,
    access: ({ resources }) => accessFor(policies, resources),
    run: (context) =>
      auditOnce(policies, leftOut, context as BuiltInJobContext<z.output<typeof params>>),
  });

export default { ...over([], []), over } satisfies AuditingJob;
