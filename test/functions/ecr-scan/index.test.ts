// The real SDK, over HTTP to a server on loopback, under the policy of the function's role.
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import ecrScan from '../../../functions/ecr-scan/index.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { synthesize } from '../../harness/assembly.ts';
import { findings, REGISTRY, startEcr } from '../../harness/ecr.ts';
import { configFile } from '../../harness/files.ts';
import { refusals, startIam, withoutGrant } from '../../harness/iam.ts';
import { pod } from '../../harness/objects.ts';
import { finalizerRemoval, podWith, workload } from '../../harness/workloads.ts';

const IMAGE = `${REGISTRY}/apps/web:1`;
const SUBJECT = `spec.containers[0].image: "${IMAGE}" in container "app"`;
const THROTTLED = { error: 'ThrottlingException' };
const CRITICAL = { pages: [findings({ 'CVE-1': 'CRITICAL' })] };
const digest = (letter) => `sha256:${letter.repeat(64)}`;

let ecr;
let iam;
beforeAll(async () => {
  ecr = await startEcr();
  const functions = { 'ecr-scan': { params: { registries: [`${REGISTRY}/apps`] } } };
  const policies = synthesize(configFile({ functions })).rolePolicies();
  iam = await startIam({ policies, endpointFor: () => ecr.url });
  vi.stubEnv('AWS_ENDPOINT_URL_ECR', iam.url);
  vi.stubEnv('AWS_ACCESS_KEY_ID', 'ecr-scan');
});
beforeEach(() => void Object.assign(ecr, { images: {}, calls: [] }));
afterAll(() => Promise.all([ecr.close(), iam.close()]));

function policyWith({ params, ...settings } = {}) {
  const registries = [`${REGISTRY}/apps`];
  const options = { timeoutSeconds: 30, allowFailure: true, ...settings };
  return testPolicy(ecrScan, { params: { registries, ...params }, ...options });
}
function judge(known, options) {
  ecr.images[1] = known;
  return policyWith(options).create(podWith({ image: IMAGE }));
}

test.each(['ecr:DescribeImageScanFindings', 'inspector2:ListCoverage', 'inspector2:ListFindings'])(
  'a lookup needs %s, which the role has',
  async (action) => {
    await judge(CRITICAL);
    expect(refusals(iam.calls, iam.policies)).toEqual([]);
    expect(refusals(iam.calls, withoutGrant(iam.policies, 'ecr-scan', action))).toEqual([
      expect.stringContaining(`ecr-scan may not ${action}`),
    ]);
  },
);

describe('findings', () => {
  test("asks the image's own account and region, and admits what is below the severity", async () => {
    expect((await judge({ pages: [findings({ 'CVE-1': 'HIGH' })] })).verdict).toBe('allow');
    expect(ecr.calls).toMatchObject([
      {
        action: 'DescribeImageScanFindings',
        registryId: '111122223333',
        repositoryName: 'apps/web',
        imageId: { imageTag: '1' },
        authorization: expect.stringContaining('/eu-west-1/ecr/aws4_request'),
      },
    ]);
  });

  test('reads every page, and names the worst findings first', async () => {
    const high = findings({ A: 'HIGH', B: 'HIGH', C: 'HIGH', D: 'HIGH', E: 'HIGH' });
    const pages = [findings({ F: 'LOW' }), high, findings({ A: 'HIGH', G: 'CRITICAL' })];
    expect((await judge({ pages }, { params: { severity: 'HIGH' } })).messages).toEqual([
      `${SUBJECT} has 6 findings at or above HIGH (G, A, B, C, D and 1 more); use a patched image`,
    ]);
  });

  test('reads an enhanced scan, without what is suppressed, closed or ignored', async () => {
    const enhancedFindings = ['ACTIVE', 'ACTIVE', 'SUPPRESSED', 'CLOSED'].map((status, at) => ({
      status,
      severity: 'CRITICAL',
      packageVulnerabilityDetails: { vulnerabilityId: `CVE-${at}` },
    }));
    const known = { status: 'ACTIVE', pages: [{ enhancedFindings }] };
    expect((await judge(known, { params: { ignore: ['cve-0'] } })).messages).toEqual([
      `${SUBJECT} has 1 finding at or above CRITICAL (CVE-1); use a patched image`,
    ]);
  });

  test.each([{ error: 'ScanNotFoundException' }, { status: 'UNSUPPORTED_IMAGE' }])(
    'judges every platform of an index that ECR answers with %j, and no attestation',
    async (index) => {
      const manifests = Object.entries({ a: 'linux', b: 'linux', c: 'unknown' }).map(
        ([letter, os]) => ({ digest: digest(letter), platform: { os } }),
      );
      ecr.images = { [digest('a')]: {}, [digest('b')]: {} };
      expect((await judge({ ...index, manifests })).verdict).toBe('allow');
      ecr.images[digest('b')] = CRITICAL;
      expect((await judge({ ...index, manifests })).verdict).toBe('deny');
    },
  );
});

describe('an image without a usable scan', () => {
  test.each([
    [{ status: 'IN_PROGRESS' }, 'is still being scanned; try again when the scan is complete'],
    [{ status: 'PENDING' }, 'is still being scanned; try again when the scan is complete'],
    [{ status: 'FAILED' }, 'has no usable scan (FAILED); push an image that ECR can scan'],
    [
      { error: 'ScanNotFoundException' },
      'has never been scanned; scan it, or turn on scan on push',
    ],
    [{ error: 'ImageNotFoundException' }, 'is not in ECR; push it first'],
    [{ error: 'RepositoryNotFoundException' }, 'is not in ECR; push it first'],
  ])('%j is refused, or draws a warning', async (known, problem) => {
    expect((await judge(known)).messages).toEqual([`${SUBJECT} ${problem}`]);
    expect(await judge(known, { params: { unscanned: 'warn' } })).toMatchObject({
      verdict: 'allow',
      warnings: [`${SUBJECT} ${problem}`],
    });
  });

  test('findings from an expired scan still count', async () => {
    const known = { ...CRITICAL, status: 'SCAN_ELIGIBILITY_EXPIRED' };
    expect((await judge(known, { params: { unscanned: 'warn' } })).verdict).toBe('deny');
  });
});

describe('when ECR does not answer', () => {
  test('brief throttling is retried', async () => {
    expect((await judge({ ...THROTTLED, errorTimes: 2 })).verdict).toBe('allow');
    expect(ecr.calls).toHaveLength(3);
  });

  test.each([
    [THROTTLED, 'is throttling requests; try again'],
    [{ pages: [{}, THROTTLED] }, 'is throttling requests; try again'],
    [{ error: 'AccessDeniedException' }, "refuses this function's role the findings"],
    [{ status: 'FAILED', manifestError: 'ServerException' }, 'gave no usable answer'],
  ])('%j is a failure, with the details in the log alone', async (known, cause) => {
    const { allowed, failure } = await judge(known, { params: { unscanned: 'warn' } });
    expect(allowed).toBe(false);
    expect(failure).toEqual({
      code: 503,
      message: `policy could not judge this request: asked about "${IMAGE}", ECR ${cause}`,
      detail: expect.stringContaining('private-name'),
    });
  });

  test('silence ends at the deadline', async () => {
    expect((await judge({ silent: true }, { timeoutSeconds: 1 })).verdict).toBe('timeout');
  });

  test('Ignore admits the unknown, but never what is known to be bad', async () => {
    const settings = { failurePolicy: 'Ignore' };
    const broken = { error: 'AccessDeniedException' };
    expect(await judge(broken, settings)).toMatchObject({ allowed: true, verdict: 'error' });
    expect((await judge({ pages: [...CRITICAL.pages, broken] }, settings)).verdict).toBe('deny');
    ecr.images = { 1: broken, 2: CRITICAL };
    const containers = [1, 2].map((tag) => ({ name: `c${tag}`, image: `${REGISTRY}/apps:${tag}` }));
    expect((await policyWith(settings).create(pod('web', { containers }))).verdict).toBe('deny');
  });
});

describe('which images are looked up', () => {
  test.each([
    [`${REGISTRY}/apps/web`, [{ imageTag: 'latest' }]],
    [`${IMAGE}@${digest('a')}`, [{ imageDigest: digest('a') }]],
    [`${REGISTRY}/apps-old/web:1`, []],
    ['nginx:1', []],
  ])('%s: %j', async (image, imageIds) => {
    await policyWith().create(podWith({ image }));
    expect(ecr.calls.map(({ imageId }) => imageId)).toEqual(imageIds);
  });

  test('an image that a workload uses twice is looked up once, and refused twice', async () => {
    ecr.images[1] = CRITICAL;
    const [containers, initContainers] = ['app', 'setup'].map((name) => [{ name, image: IMAGE }]);
    const object = workload('Deployment', { containers, initContainers });
    expect((await policyWith().create(object)).violations).toHaveLength(2);
    expect(ecr.calls).toHaveLength(1);
  });

  test('an update that brings no new image asks nothing', async () => {
    const result = await policyWith().update(...finalizerRemoval(podWith({ image: IMAGE })));
    expect([result.verdict, ecr.calls]).toEqual(['allow', []]);
  });
});
