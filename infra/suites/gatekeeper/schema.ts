// The Suite files of `gator verify`.
import * as z from 'zod';

const violations = z.union(
  [z.boolean(), z.int().min(0), z.enum(['yes', 'no']), z.string().regex(/^\d+$/)],
  'must be yes, no or a count',
);

const assertion = z.strictObject({
  violations: violations.nullish(),
  message: z.string().nullish(),
});
const name = z.coerce.string().default('');
const skip = z.boolean().nullish();

const testCase = z.strictObject({
  name,
  skip,
  object: z.string().nullish(),
  inventory: z.array(z.string()).nullish(),
  assertions: z.array(assertion).nullish(),
});

const test = z.strictObject({
  name,
  skip,
  template: z.string().nullish(),
  constraint: z.string().nullish(),
  expansion: z.string().nullish(),
  invalid: z.boolean().nullish(),
  cases: z.array(testCase).nullish(),
});

export const suiteSchema = z.object({ skip, tests: z.array(test).nullish() });

export type Test = z.output<typeof test>;
export type Case = z.output<typeof testCase>;
export type Assertion = z.output<typeof assertion>;
