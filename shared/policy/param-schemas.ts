import * as z from 'zod/mini';
import { problemOfPrefix } from '../kubernetes/image-prefix.ts';
import { isDnsLabel, isLabelValue, isQualifiedName } from '../kubernetes/names.ts';
import { parseQuantity } from '../kubernetes/quantity.ts';

const NAME_RULE = 'up to 63 letters, digits, "-", "_" or ".", with a letter or digit at each end';

/** A name such as that of a namespace or a container. */
export const dnsLabel = z
  .string()
  .check(z.refine(isDnsLabel, 'must be up to 63 lower-case letters, digits or inner hyphens'));

/** The key of a label or an annotation. */
export const labelKey = z
  .string()
  .check(
    z.refine(isQualifiedName, `must be a label key: an optional "prefix/", then ${NAME_RULE}`),
  );

/** The value of a label, which may be empty. */
export const labelValue = z
  .string()
  .check(z.refine(isLabelValue, `must be a label value: ${NAME_RULE}`));

/** The source of a JavaScript regular expression. */
export const regularExpression = z.string().check(
  z.refine((source) => {
    try {
      new RegExp(source);
      return true;
    } catch {
      return false;
    }
  }, 'must be a valid regular expression'),
  // V8 takes seconds to compile sixty and minutes for more, and nothing can interrupt that.
  z.refine(
    (source) => !/(?:(?:\\.|\[[^\]]*\]|\([^()]*\)|[^\\?*])[?*]){41}/.test(source),
    'has over 40 optional parts in a row; write them as a count, such as a{0,50}',
  ),
);

/** A registry, or a path in one, for `isImageUnder`. It refuses a `*` that would match strangers. */
export const imagePrefix = z.string().check(
  z.superRefine((input, context) => {
    const message = problemOfPrefix(input);
    if (message) context.addIssue({ code: 'custom', input, message });
  }),
);

const QUANTITY_RULE = 'must be a quantity that is not negative, such as 2, 500m or 4Gi';

/** For `parseQuantity`. YAML reads `cpu: 2` as a number. */
export const quantity = z.union([z.string(), z.number()], QUANTITY_RULE).check(
  // Kubernetes reads a lone "Gi" as zero, which in a config can only be a slip.
  z.refine((value) => /\d/.test(`${value}`) && (parseQuantity(value) ?? -1n) >= 0n, QUANTITY_RULE),
);

/** When an exemption ends: a time, or a date, which lasts to the end of that day in UTC. */
export const expiry = z.union(
  [z.iso.date(), z.iso.datetime({ offset: true })],
  'must be a date such as 2030-01-31, or a time such as 2030-01-31T12:00:00Z',
);
