import * as z from 'zod/mini';
import { imagePrefix, parseImage } from '../../shared/index.ts';
import { commonName } from '../../shared/kubernetes/image-prefix.ts';
import { condition } from './conditions.ts';
import {
  notationSigners,
  optional,
  type SignersParams,
  signersOf,
  signersShape,
} from './signers.ts';
import { certificates, trustedRoot } from './trust-params.ts';

const exactPrefix = imagePrefix.check(z.regex(/^[^*]*[^*/]$/, 'must be exact, without "*"'));
const host = exactPrefix.check(z.regex(/^[^/]*$/, 'must be a host, without a path'));
const repository = exactPrefix.check(
  z.refine((name) => name.includes('/') && parseImage(name), 'must be host/path'),
);

const attestation = z.strictObject({
  predicateType: z
    .string()
    .check(
      z.regex(/^[a-z][-+.a-z0-9]*:./i, 'must be a URI, such as https://slsa.dev/provenance/v1'),
      z.describe('The type of the attestation, such as `https://slsa.dev/provenance/v1`.'),
    ),
  condition: optional(
    condition,
    'A CEL expression over `predicate`, `image` and `now`. At least one attestation must meet it.',
  ),
  message: optional(z.string(), 'What a denial says in place of the condition.'),
  ...signersShape,
});

const ruleShape = z.strictObject({
  images: z
    .array(imagePrefix)
    .check(
      z.minLength(1),
      z.describe(
        'The images that the rule covers, as hosts or `host/path` prefixes like those of `allowed-images`.',
      ),
    ),
  except: optional(z.array(imagePrefix), 'Prefixes within `images` that the rule does not cover.'),
  ...signersShape,
  notation: notationSigners,
  annotations: optional(
    z.record(z.string(), z.string()),
    'Annotations that the signature must also carry.',
  ),
  attestations: optional(
    z.array(attestation),
    "Attestations that the image also needs. Each must come from the rule's cosign signers, unless it names its own.",
  ),
  signatureRepository: optional(
    repository,
    'The repository that holds the signatures, if they are not kept with the image.',
  ),
});

export type Rule = z.output<typeof ruleShape>;

/** Whose word counts for an attestation. Notation makes none. */
export function attesters(own: SignersParams, rule: Rule): SignersParams {
  if (signersOf(own).length > 0) {
    // A rule's waiver of the log is for its own signers, but its demand for one is for all.
    return { ...own, transparencyLog: own.transparencyLog ?? (rule.transparencyLog || undefined) };
  }
  const { count = rule.count, transparencyLog = rule.transparencyLog } = own;
  return { ...rule, notation: undefined, count, transparencyLog };
}

function mistakesOf(rule: Rule): { path: (string | number)[]; message: string }[] {
  const { attestations = [], annotations } = rule;
  const ofSigners = (given: SignersParams, path: (string | number)[], kinds: string) => {
    const { length } = signersOf(given);
    if (length === 0) return [{ path, message: `names no signer; add ${kinds}` }];
    const message = `is ${given.count}, but there ${length === 1 ? 'is 1 signer' : `are ${length} signers`}`;
    return (given.count ?? 1) > length ? [{ path: [...path, 'count'], message }] : [];
  };
  const isOnlyAttested = attestations.length > 0 && signersOf(rule).length === 0;
  return [
    ...(isOnlyAttested && !annotations && !rule.count
      ? []
      : ofSigners(rule, [], 'keys, keyless, certificates or notation')),
    ...attestations.flatMap((each, at) =>
      ofSigners(attesters(each, rule), ['attestations', at], 'keys, keyless or certificates'),
    ),
  ];
}

const rule = ruleShape.check(
  z.superRefine((given, context) => {
    for (const mistake of mistakesOf(given)) context.addIssue({ code: 'custom', ...mistake });
  }),
);

const registry = z.strictObject({
  host: host.check(z.describe("The registry's host, with its port if it has one.")),
  secret: optional(
    z
      .string()
      .check(
        z.regex(
          /^(arn:[-a-z]+:secretsmanager:[-a-z0-9]+:\d{12}:secret:)?[-\w/+=.@]+$/,
          'must be the name or the ARN of a secret',
        ),
      ),
    'The name or ARN of a secret in Secrets Manager. It holds JSON with `username` and `password`, or a Docker config.',
  ),
  tokenHost: optional(host, 'Another host that may be sent the credentials, for a token.'),
  certificateAuthority: optional(
    certificates,
    "The private authority that issued the registry's TLS certificate, as a path or PEM text.",
  ),
});

export const params = z
  .strictObject({
    rules: z
      .array(rule)
      .check(
        z.minLength(1),
        z.describe('An image must pass each rule that covers it. Other images are not judged.'),
      ),
    registries: optional(
      z
        .array(registry)
        .check(
          z.refine(
            (all) => new Set(all.map((each) => commonName(each.host))).size === all.length,
            'names a host twice',
          ),
        ),
      'How to reach private registries. ECR needs no entry.',
    ),
    trustedRoot: optional(
      trustedRoot,
      "A `trusted_root.json`, in place of the one for Sigstore's public instance.",
    ),
  })
  .check(
    z.meta({
      examples: [
        {
          rules: [
            {
              images: ['ghcr.io/acme'],
              keyless: [
                {
                  issuer: 'https://token.actions.githubusercontent.com',
                  identity:
                    'https://github.com/acme/web/.github/workflows/release.yaml@refs/heads/main',
                },
              ],
            },
          ],
        },
      ],
    }),
  );

export type Params = z.output<typeof params>;
