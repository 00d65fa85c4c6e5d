import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { readCelPolicies } from '../../../../infra/engines/kyverno/cel/index.ts';
import { loadDocuments } from '../../../../infra/loaders/policy-folder.ts';
import { clusterHolding } from '../../../../infra/suites/trial.ts';
import { applyPolicy } from '../../../../shared/kyverno/cel/apply.ts';
import { verifying } from '../../../../shared/kyverno/cel/images/verifying.ts';
import { requestFor } from '../../../../shared/review/request-for.ts';
import { builtInResources } from '../../../../shared/simulator/kinds.ts';
import { configMap } from '../../../harness/admission-policies.ts';
import { celPolicy, validationsOf } from '../../../harness/kyverno-cel.ts';
import { documentsOf, pod } from '../policies.ts';

const pem = generateKeyPairSync('ec', { namedCurve: 'P-256' }).publicKey.export({
  type: 'spki',
  format: 'pem',
});
const DIGEST = `@sha256:${'a'.repeat(64)}`;
const containersOf = (...images) => images.map((image, at) => ({ name: `c${at}`, image }));

/** The result where only an image with `signed` in its name passes, and the checks that were made. */
async function resultOn(podSpec, spec = {}, stored = [], namespace = undefined) {
  const document = celPolicy(
    `${namespace ? 'Namespaced' : ''}ImageValidatingPolicy`,
    {
      matchImageReferences: [{ glob: 'docker.io/acme/*' }],
      attestors: [{ name: 'build', cosign: { key: { data: pem } } }],
      validations: validationsOf(
        'images.containers.all(i, verifyImageSignatures(i, [attestors.build]) > 0)',
      ),
      ...spec,
    },
    { namespace },
  );
  const [{ policy }] = readCelPolicies(loadDocuments(documentsOf([document])).folder);
  const checks = [];
  async function check(image, demand) {
    checks.push({ image, demand });
    return image.includes('signed') ? { payload: {} } : { problem: 'has no signature' };
  }
  const object = pod(podSpec);
  const request = requestFor(object, { resources: builtInResources() });
  const subject = { object, request, cluster: clusterHolding(stored) };
  return { ...(await applyPolicy(policy, verifying(policy, check), subject)), checks };
}

test.each([
  [`acme/signed${DIGEST}`, 'pass', ''],
  [`acme/app${DIGEST}`, 'fail', 'has no signature'],
  [`index.docker.io/acme/app${DIGEST}`, 'fail', 'has no signature'],
  ['acme/signed:1', 'fail', 'must be named by digest'],
])('%s is a %s', async (image, status, message) => {
  expect(await resultOn({ containers: containersOf(image) })).toMatchObject({
    status,
    message: expect.stringContaining(message),
  });
});

test('an image that no glob covers is not looked up', async () => {
  expect(await resultOn({ containers: containersOf('nginx') })).toMatchObject({
    status: 'pass',
    checks: [],
  });
});

test.each([
  ['shop', 'fail'],
  ['blog', 'skip'],
])('a policy of the namespace %s gives a %s', async (namespace, status) => {
  const spec = { containers: containersOf(`acme/app${DIGEST}`) };
  expect(await resultOn(spec, {}, [], namespace)).toMatchObject({ status });
});

test("an attestation is held to its attestor's annotations", async () => {
  const annotations = { env: 'prod' };
  const { checks } = await resultOn(
    { containers: containersOf(`acme/signed${DIGEST}`) },
    {
      attestors: [{ name: 'build', cosign: { key: { data: pem }, annotations } }],
      attestations: [{ name: 'scan', intoto: { type: 'https://example.com/scan' } }],
      validations: validationsOf(
        'images.containers.all(i, verifyAttestationSignatures(i, attestations.scan, [attestors.build]) > 0)',
      ),
    },
  );
  expect(checks).toMatchObject([{ demand: { annotations } }]);
});

test('`required` denies an image that no validation verifies', async () => {
  const spec = { initContainers: containersOf(`acme/signed${DIGEST}`) };
  expect((await resultOn(spec)).message).toContain('no signature or attestation of acme/signed');
  expect((await resultOn(spec, { validationConfigurations: { required: false } })).status).toBe(
    'pass',
  );
});

test('too many images are denied before any is looked up', async () => {
  const containers = containersOf(...Array.from({ length: 51 }, (_, at) => `acme/signed-${at}`));
  expect(await resultOn({ containers })).toMatchObject({ status: 'fail', checks: [] });
});

test('a key may come from the cluster, but may not be empty', async () => {
  const expression = "resource.Get('v1', 'configmaps', 'shop', 'keys').data.build";
  const withKey = (build) =>
    resultOn(
      { containers: containersOf(`acme/signed${DIGEST}`) },
      { attestors: [{ name: 'build', cosign: { key: { expression } } }] },
      [configMap({ name: 'keys', namespace: 'shop' }, { build })],
    );
  expect((await withKey(pem)).checks).toMatchObject([{ demand: { signers: [{ key: pem }] } }]);
  expect(await withKey('')).toMatchObject({ status: 'error', checks: [] });
});
