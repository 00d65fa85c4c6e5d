import * as z from 'zod/mini';
import { defineValidator, Pod, regularExpression } from '../../shared/index.ts';

const MOST_CHOICES = 6;

export default defineValidator({
  description: 'Refuses a Pod whose name does not match a pattern.',
  on: [Pod],
  // A name cannot change, so judging updates could only block Pods that exist already.
  operations: ['CREATE'],
  params: z
    .strictObject({
      pattern: regularExpression.check(
        z.describe(
          'A regular expression that the name must match. Write `^…$` to match all of it.',
        ),
      ),
    })
    .check(z.meta({ examples: [{ pattern: '^team-' }] })),
  // Repetition can backtrack without end, and each `?` or `|` can double the work.
  bounded: ({ pattern }) =>
    !/[*+{]/.test(pattern) && pattern.split(/[?|]/).length <= MOST_CHOICES + 1,
  validate({ object, name, params: { pattern }, deny }) {
    if (new RegExp(pattern).test(name)) return;
    const { generateName } = object.metadata;
    // The API server cuts a prefix to 58 characters before it adds its five.
    if (generateName && name.startsWith(generateName.slice(0, 58))) {
      deny(
        'metadata.generateName',
        `${JSON.stringify(generateName)} gives a name that does not match /${pattern}/; change this prefix, or the name of the workload that owns the Pod, so that it does`,
      );
    } else {
      deny(
        'metadata.name',
        `${JSON.stringify(name)} does not match /${pattern}/; rename the Pod so that it does`,
      );
    }
  },
});
