import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import verifyImages from '../../../functions/verify-images/index.ts';
import { loadDeployment } from '../../../infra/config/load.ts';
import { packagePath } from '../../../infra/package-root.ts';
import { describeProblem } from '../../../infra/problems.ts';
import { bindPolicy } from '../../../shared/policy/bind.ts';
import { configFile } from '../../harness/files.ts';
import { mistakesOfParams } from '../../harness/params.ts';
import { issue } from '../../harness/pki.ts';

const KMS = 'awskms:///alias/release';
const images = ['ghcr.io/acme'];
let pair;
beforeAll(async () => {
  pair = await issue('root');
});

test('files are read beside the config, and are among what dev watches', () => {
  const params = { rules: [{ images, keys: ['./keys/one.pub', KMS] }] };
  const functions = {
    'verify-images': { params },
    audit: {},
    wider: { use: 'audit', params: { registries: true } },
  };
  const local = { use: 'verify-images', params: { rules: [{ images, keys: ['keys/one.pub'] }] } };
  const file = configFile({ functions: { ...functions, local } }, { 'keys/one.pub': pair.cert });
  const planned = Object.fromEntries(loadDeployment(file).functions.map((one) => [one.name, one]));
  for (const name of ['verify-images', 'verify-images-pin']) {
    expect(planned[name].settings.params.rules[0].keys).toEqual([pair.cert, KMS]);
    expect(planned[name].sources).toContain(join(dirname(file), 'keys/one.pub'));
  }
  expect(planned.audit.policies).toEqual([]);
  // The first validator needs a role for KMS, which no job is lent.
  expect(planned.wider.policies.map(({ name }) => name)).toEqual([
    'verify-images-pin',
    'local',
    'local-pin',
  ]);
});

test("a cluster's own params may name files too", () => {
  const paramsWith = (key) => ({ rules: [{ images, keys: [key] }] });
  const config = {
    functions: { 'verify-images': { params: paramsWith(KMS) } },
    clusters: { prod: {}, lab: { params: { 'verify-images': paramsWith('./lab.pub') } } },
  };
  const [{ variants }] = loadDeployment(configFile(config, { 'lab.pub': pair.cert })).functions;
  expect(variants.get('lab').settings.params.rules[0].keys).toEqual([pair.cert]);
});

test('the rules in the manual load', () => {
  const page = readFileSync(packagePath('docs/write/verify-images.md'), 'utf8');
  const entries = [...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) =>
    parse(text.replace(/\.\/[-\w]+\.p(ub|em)/g, JSON.stringify(pair.cert))),
  );
  expect(entries).toHaveLength(4);
  for (const { functions } of entries) {
    expect(mistakesOfParams(verifyImages, functions['verify-images'].params)).toBe('');
  }
});

test('each wrong file or condition is reported at its line, and no file is quoted', () => {
  const config = `name: platform
functions:
  verify-images:
    params:
      trustedRoot: ./words
      rules:
        - images: [ghcr.io/acme]
          keys:
            - ./missing.pub
            - ./cosign.key
            - ./words
          attestations:
            - predicateType: https://example.com/scan
              condition: predicate.ok && then > now
`;
  const file = configFile(config, { 'cosign.key': pair.key, words: 'hunter2' });
  let problems;
  try {
    loadDeployment(file);
  } catch (error) {
    problems = error.problems.map((one) =>
      describeProblem(one).replace(file, '').replace('functions["verify-images"].params.', ''),
    );
  }
  expect(problems.sort()).toEqual([
    expect.stringMatching(
      /^:10(:\d+)?: rules\[0\].keys\[1\]: holds a private key; give only the public one \(found .\/cosign.key\)$/,
    ),
    expect.stringMatching(
      /^:11(:\d+)?: rules\[0\].keys\[2\]: must be an ECDSA, .* \(found .\/words\)$/,
    ),
    expect.stringMatching(/^:14:42: rules\[0\].attestations\[0\].condition: .*then/),
    expect.stringMatching(
      /^:5(:\d+)?: trustedRoot: must be a Sigstore trusted_root.json, but it is not JSON/,
    ),
    expect.stringMatching(
      /^:9(:\d+)?: rules\[0\].keys\[0\]: .\/missing.pub cannot be read: ENOENT/,
    ),
  ]);
  expect(problems.join()).not.toMatch(/hunter2|BEGIN/);
});

test.each([
  [{}, 'names no signer'],
  [{ keys: [KMS], count: 2 }, 'is 2, but there is 1 signer'],
  [{ keys: ['gcpkms://projects/x'] }, 'must be an ECDSA'],
  [{ keys: ['awskms://elsewhere.example/alias/x'] }, 'must be an ECDSA'],
  [{ keyless: [{ issuer: 'https://i' }] }, 'needs either identity or identityPattern'],
  [{ keyless: [{ issuer: 'https://i', identityPattern: 'a)|(b' }] }, 'RE2'],
  [{ attestations: [{ predicateType: 'https://example.com/scan' }] }, 'names no signer'],
  [{ keys: [KMS], attestations: [{ predicateType: 'vuln' }] }, 'must be a URI'],
  [{ keys: [KMS], attestations: [{ predicateType: 'a:b', condition: '1 + 1' }] }, 'bool'],
  [{ keys: [KMS], attestations: [{ predicateType: 'a:b', condition: '' }] }, 'condition'],
  [{ keys: [KMS], signatureRepository: 'ghcr.io' }, 'must be host/path'],
])('a rule with %j is refused', (rule, message) => {
  expect(
    JSON.stringify(mistakesOfParams(verifyImages, { rules: [{ images, ...rule }] })),
  ).toContain(message);
});

test('only the validator may read keys, and only those that are named', () => {
  const arn = 'arn:aws:kms:eu-west-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab';
  const id = arn.split('/')[1];
  const params = { rules: [{ images, keys: [`awskms:///${arn}`, `awskms:///${id}`, KMS] }] };
  const own = 'arn:{partition}:kms:{region}:{account}:key';
  const [verify, pin] = Object.values(verifyImages.members).map((one) =>
    bindPolicy(one, { params }),
  );
  expect(verify.declaration.aws).toEqual([
    { actions: ['kms:GetPublicKey'], resources: [arn, `${own}/${id}`, `${own}/*`] },
  ]);
  expect(pin.declaration.aws).toEqual([]);
});
