import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import * as z from 'zod/mini';
import { builtInNames } from '../../../infra/loaders/built-ins.ts';
import { packagePath } from '../../../infra/package-root.ts';
import { policyReference, sectionOf } from '../../../infra/reference/page.ts';
import { ConfigMap, defineJob, defineSet, defineValidator, Pod } from '../../../shared/index.ts';

const page = readFileSync(packagePath('docs/reference/policies.md'), 'utf8');

test('docs/reference/policies.md is current: if this fails, run `npm run schema`', () => {
  expect(page).toBe(policyReference());
});

test('it has a section for every built-in', () => {
  expect(page.match(/(?<=^## ).*/gm).sort()).toEqual(builtInNames().sort());
});

test('a section gives the example, each param, what is declared and the notes', () => {
  const rule = z.object({ size: z.int().check(z.describe('In a|b.')) });
  const params = z
    .object({
      rules: z.array(rule),
      tier: z._default(z.enum(['web', 'batch']), 'web'),
      owners: z.optional(z.record(z.string(), z.strictObject({ team: z.string() }))),
    })
    .check(z.meta({ examples: [{ rules: [] }] }));
  const policy = defineValidator({
    description: 'Checks sizes.',
    params,
    on: [Pod, ConfigMap],
    access: [{ resource: ConfigMap, verbs: ['get'] }],
    aws: [{ actions: ['s3:GetObject'], resources: [] }],
    validate() {},
  });
  expect(sectionOf('sizes', policy, 'More.')).toBe(`## sizes

Checks sizes.

\`\`\`yaml
functions:
  sizes:
    params:
      rules: []
\`\`\`

| Param | Type | Default | Meaning |
| --- | --- | --- | --- |
| \`rules\` | list of object | required |  |
| \`rules[].size\` | integer | required | In a\\|b. |
| \`tier\` | \`web\`, \`batch\` | \`web\` |  |
| \`owners\` | map of object |  | Keys: \`team\`. |

- **Judges:** CREATE, UPDATE on \`pods\`, \`configmaps\`
- **Defaults:** \`failurePolicy: Fail\`, \`timeoutSeconds: 10\`
- **RBAC:** get on \`configmaps\`
- **IAM:** \`s3:GetObject\`

More.`);
});

test('a set lists its members', () => {
  const sweep = defineJob({ description: 'Sweeps.', everyMinutes: 5, run() {} });
  expect(sectionOf('tidy', defineSet({ params: z.object({}), members: { sweep } }))).toContain(
    'It takes no params.\n\n### tidy-sweep\n\nSweeps.\n\n- **Runs:** every 5 minutes',
  );
});

test('required params without an example get no example that would be refused', () => {
  const params = z.object({ pattern: z.string() });
  const section = sectionOf('names', defineValidator({ params, on: [Pod], validate() {} }));
  expect(section).toContain('| `pattern` | string | required |');
  expect(section).not.toContain('```');
});
