import * as z from 'zod';
import { flag, loop, selector, text } from '../policies/schema.ts';

const fixed = text.refine(
  (written) => !written.includes('{{'),
  'has a variable, and RBAC is made from it; write one rule for each kind',
);

const target = {
  apiVersion: fixed.optional(),
  kind: fixed.optional(),
  name: text.optional(),
  namespace: text.optional(),
  uid: text.optional(),
  data: z.unknown().optional(),
  clone: z.strictObject({ namespace: text.optional(), name: text }).optional(),
  cloneList: z
    .strictObject({ namespace: text.optional(), kinds: z.array(fixed).min(1), selector })
    .optional(),
};

/** Older versions of Kyverno store the sources that a rule does not have as `{}`. */
function withoutHollowSources(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const isHollow = ([key, member]: [string, unknown]) =>
    key.startsWith('clone') && JSON.stringify(member) === '{}';
  return Object.fromEntries(Object.entries(value).filter((entry) => !isHollow(entry)));
}

export const generationSchema = z.preprocess(
  withoutHollowSources,
  z.strictObject({
    ...target,
    foreach: z
      .array(z.preprocess(withoutHollowSources, z.strictObject({ ...loop, ...target })))
      .optional(),
    synchronize: flag,
    generateExisting: flag,
    orphanDownstreamOnPolicyDelete: flag,
  }),
);
