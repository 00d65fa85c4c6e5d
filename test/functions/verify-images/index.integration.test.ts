import { createPublicKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { pin } from '../../../functions/verify-images/pin.ts';
import { verify } from '../../../functions/verify-images/verify.ts';
import { packagePath } from '../../../infra/package-root.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { startAwsAnswers } from '../../harness/aws-answers.ts';
import { configFile, folderWith } from '../../harness/files.ts';
import { describeWith } from '../../harness/parts.ts';
import { issue } from '../../harness/pki.ts';
import { gatehouse } from '../../harness/processes.ts';
import { startRegistry } from '../../harness/registry.ts';
import { startSigning } from '../../harness/signing.ts';
import { CONTROLLED, MIRRORED, workload } from '../../harness/workloads.ts';

describeWith(['cosign', 'openssl'], 'verify-images', () => {
  let registry;
  let signing;
  let aws;
  let key;
  let signed;
  let unsigned;
  beforeAll(async () => {
    [registry, signing] = await Promise.all([startRegistry(), startSigning()]);
    key = await signing.key();
    signed = await Promise.all([0, 1, 2, 3, 4].map((at) => registry.push(`acme/app-${at}`)));
    await Promise.all(signed.map((image) => signing.sign(image, { format: 'tag', key })));
    unsigned = await registry.push('acme/unsigned');
    const PublicKey = createPublicKey(key.pem)
      .export({ type: 'spki', format: 'der' })
      .toString('base64');
    aws = await startAwsAnswers({
      GetPublicKey: ({ KeyId }) => (KeyId === 'alias/release' ? { PublicKey } : undefined),
      GetSecretValue: () => ({ SecretString: '{"username":"user","password":"word"}' }),
    });
  });
  beforeEach(() => void registry.reset());
  afterAll(() => Promise.all([registry.stop(), signing.close(), aws.close()]));

  const paramsWith = (rule) => ({
    rules: [{ images: [`${registry.host}/acme`], keys: [key.pem], ...rule }],
  });
  const tester = (policy, { rule, ...options } = {}) =>
    testPolicy(policy, { params: paramsWith(rule), allowFailure: true, ...options });
  const specOf = (images) => ({
    containers: images.map((image, at) => ({ name: `c${at}`, image })),
  });
  const podOf = (images, metadata) => workload('Pod', specOf(images), metadata);
  const imagesIn = ({ object }) => object.spec.containers.map(({ image }) => image);
  const failFor = ({ repository }, status) => {
    registry.intercept = ({ url }, response) =>
      url.includes(repository) && response.writeHead(status).end();
  };

  test('five images are read side by side, and a repeat by digest reads nothing', async () => {
    const policy = tester(verify);
    const pod = podOf(signed.flatMap(({ pinned }) => [pinned, pinned]));
    // No call is answered until all five images have made one.
    const everyImage = () =>
      expect(new Set(registry.calls.map((call) => call.split('/')[3])).size).toBe(5);
    registry.intercept = async () => void (await vi.waitFor(everyImage, 4000));
    expect(await policy.create(pod)).toMatchObject({ verdict: 'allow' });
    expect(registry.calls).toHaveLength(5 * 4);
    registry.reset();
    expect(await tester(pin).create(pod)).toMatchObject({ verdict: 'allow', patch: [] });
    expect(await policy.create(pod)).toMatchObject({ verdict: 'allow' });
    expect(registry.calls).toEqual([]);
  });

  test('an update that keeps its images reads nothing, even with its tags bare again', async () => {
    const stored = podOf([unsigned.pinned]);
    const again = await tester(pin).update(stored, podOf([unsigned.tagged]));
    expect(imagesIn(again)).toEqual([unsigned.pinned]);
    expect((await tester(verify).update(stored, again.object)).allowed).toBe(true);
    const older = podOf([unsigned.tagged]);
    expect((await tester(pin).update(older, older)).patch).toEqual([]);
    expect(registry.calls).toEqual([]);
    expect((await tester(verify).update(podOf([signed[0].pinned]), stored)).allowed).toBe(false);
  });

  test('a Pod needs a digest, but not a template, a mirror Pod or a trial', async () => {
    const [{ tagged, digest }] = signed;
    expect((await tester(verify).create(podOf([tagged], CONTROLLED))).messages).toEqual([
      `spec.containers[0].image: "${tagged}" in container "c0" has no digest, so its tag could move before the pull; add @${digest}`,
    ]);
    expect((await tester(verify).create(workload('DaemonSet', specOf([tagged])))).verdict).toBe(
      'allow',
    );
    expect((await tester(verify).create(podOf([tagged], MIRRORED))).verdict).toBe('allow');
    const trial = tester(verify, { mode: 'warn' });
    expect((await trial.create(podOf([tagged]))).verdict).toBe('allow');
    expect((await trial.create(podOf([unsigned.tagged]))).verdict).toBe('warn');
  });

  test('images outside the rules, or excepted from them, are neither read nor pinned', async () => {
    const rule = { except: [`${registry.host}/acme/unsigned`] };
    const pod = podOf([unsigned.tagged, `${registry.host}/acme-old/web:v1`]);
    expect((await tester(pin, { rule }).create(pod)).patch).toEqual([]);
    expect((await tester(verify, { rule }).create(pod)).allowed).toBe(true);
    expect(registry.calls).toEqual([]);
  });

  test('zeros before a port hide no image, however many', async () => {
    const padded = unsigned.pinned.replace(':', `:${'0'.repeat(2000)}`);
    expect((await tester(verify).create(podOf([padded]))).messages).toEqual([
      expect.stringContaining('has no signature'),
    ]);
  });

  test('a denial says where a tag points, but only if it does', async () => {
    const { tagged, pinned, byDigest, digest } = unsigned;
    const told = async (image) => {
      const { messages } = await tester(verify).create(podOf([image]));
      return messages.map((message) => message.split('has no signature; ')[1]).join();
    };
    const moved = `the tag v1 now points at ${digest}, and may have moved after signing. Have a trusted signer sign that digest, or use another image`;
    const plain = 'have a trusted signer sign it, or use another image';
    expect(await told(tagged)).toBe(moved);
    expect(await told(pinned)).toBe(moved);
    expect(await told(byDigest)).toBe(plain);
    expect(await told(pinned.replace(':v1', ':v2'))).toBe(plain);
    failFor({ repository: 'manifests/v1' }, 429);
    expect(await told(pinned)).toBe(plain);
  });

  test('a key that also has a certificate counts once', async () => {
    const [root, image] = await Promise.all([issue('root'), registry.push('acme/counted')]);
    const certificate = await issue('build', { issuer: root });
    const certified = await signing.key(certificate);
    await signing.sign(image, { format: 'tag', key: certified, certificate });
    const judge = (keys) =>
      tester(verify, { rule: { keys, certificates: [{ roots: root.cert }], count: 2 } }).create(
        podOf([image.pinned]),
      );
    expect((await judge([certified.pem])).messages).toEqual([
      expect.stringContaining('from 1 of the 2 signers'),
    ]);
    await signing.sign(image, { format: 'tag', key });
    expect((await judge([certified.pem, key.pem])).verdict).toBe('allow');
  });

  test("attestations of one type are remembered apart, and held to the rule's log", async () => {
    const image = await registry.push('acme/attested');
    const type = 'https://example.com/check/v1';
    const attestations = [];
    for (const name of ['lint', 'scan']) {
      await signing.attest(image, { format: 'tag', key, type, predicate: { name } });
      const condition = `predicate.name == '${name}'`;
      attestations.push({ predicateType: type, keys: [key.pem], condition });
    }
    const pod = podOf([image.pinned]);
    const policy = tester(verify, { rule: { keys: [], attestations } });
    expect((await policy.create(pod)).verdict).toBe('allow');
    registry.reset();
    expect((await policy.create(pod)).verdict).toBe('allow');
    expect(registry.calls).toEqual([]);
    const logged = tester(verify, { rule: { keys: [], attestations, transparencyLog: true } });
    expect((await logged.create(pod)).messages).toEqual([
      expect.stringContaining('has no valid entry in a trusted transparency log'),
    ]);
  });

  test('a Pod of hundreds of images is refused unread', async () => {
    const pod = podOf(Array.from({ length: 300 }, (_, at) => `${registry.host}/acme/web:${at}`));
    expect((await tester(pin).create(pod)).patch).toEqual([]);
    expect((await tester(verify, { failurePolicy: 'Ignore' }).create(pod)).messages).toEqual([
      'spec: names 300 images that must be verified; use at most 50',
    ]);
    expect(registry.calls).toEqual([]);
  });

  test.each([
    [404, 'is not in its registry; check the name and the tag'],
    [401, 'denies access to acme/app-0 (401)'],
    [403, 'denies access to acme/app-0 (403)'],
  ])('a %i is a denial, whatever the failure policy', async (status, problem) => {
    failFor(signed[0], status);
    const pod = podOf([signed[0].tagged]);
    expect(await tester(pin).create(pod)).toMatchObject({ verdict: 'allow', patch: [] });
    const { messages } = await tester(verify, { failurePolicy: 'Ignore' }).create(pod);
    expect(messages).toEqual([expect.stringContaining(problem)]);
  });

  test('an outage goes to the failure policy, and hides no other verdict', async () => {
    const [down, well] = signed;
    const failure = {
      code: 503,
      message: expect.stringContaining(`${registry.host} answered 502`),
    };
    const ignoring = { failurePolicy: 'Ignore' };
    failFor(down, 502);
    expect(await tester(pin).create(podOf([down.tagged]))).toMatchObject({
      allowed: false,
      failure,
    });
    const partly = await tester(pin, { ...ignoring, skipChecks: ['secondPass'] }).create(
      podOf([down.tagged, well.tagged]),
    );
    expect(imagesIn(partly)).toEqual([down.tagged, well.pinned]);
    expect(await tester(verify).create(partly.object)).toMatchObject({ allowed: false, failure });
    expect(await tester(verify, ignoring).create(partly.object)).toMatchObject({
      allowed: true,
      failure,
    });
    const mixed = await tester(verify, ignoring).create(podOf([down.pinned, unsigned.pinned]));
    expect(mixed.messages).toEqual([expect.stringContaining('has no signature')]);
  });

  test('a registry that hangs is named before the deadline', async () => {
    registry.intercept = () => true;
    const { failure } = await tester(verify, { timeoutSeconds: 2 }).create(
      podOf([signed[0].pinned]),
    );
    expect(failure.message).toContain(`the registry ${registry.host} did not answer in time`);
  });

  test('a key in KMS', async () => {
    vi.stubEnv('AWS_ENDPOINT_URL', aws.url);
    const judge = (alias, { pinned }) =>
      tester(verify, { rule: { keys: [`awskms:///alias/${alias}`] } }).create(podOf([pinned]));
    expect((await judge('release', signed[0])).verdict).toBe('allow');
    expect((await judge('release', signed[1])).verdict).toBe('allow');
    expect(aws.calls.filter(({ action }) => action === 'GetPublicKey')).toHaveLength(1);
    expect((await judge('denied', signed[0])).failure).toMatchObject({
      code: 503,
      message: 'policy could not judge this request: KMS did not give a public key',
    });
  });

  function commandOn(params, pod) {
    const config = configFile(
      { functions: { 'verify-images': { params } } },
      { 'cosign.pub': key.pem },
    );
    const manifest = `${folderWith({ 'pod.yaml': pod })}/pod.yaml`;
    return (...args) =>
      gatehouse([...args, manifest, '--config', config], { env: { AWS_ENDPOINT_URL: aws.url } });
  }

  test('check contacts no registry unless it is asked to', async () => {
    const run = commandOn(
      paramsWith({ keys: ['./cosign.pub'] }),
      podOf([signed[0].tagged, unsigned.tagged]),
    );
    const unasked = await run('check', '--strict');
    expect(unasked).toMatchObject({
      code: 2,
      stdout: expect.stringContaining('pass --registries'),
    });
    expect(registry.calls).toEqual([]);
    const { code, stdout } = await run('check', '--registries');
    expect([code, stdout.match(/has no \w+/g)]).toEqual([1, ['has no signature']]);
  });

  test("the manual's own policy reads a registry", async () => {
    const [, source] = /```ts\n(.*?)```/s.exec(
      readFileSync(packagePath('docs/write/verify-images.md'), 'utf8'),
    );
    const index = await registry.push('acme/index', { platforms: ['amd64', 'arm64'] });
    const config = configFile(
      { functions: { platforms: { use: './platforms.ts' } } },
      { 'platforms.ts': source.replace('ghcr.io', registry.host) },
    );
    const input = JSON.stringify(podOf([index.tagged, unsigned.tagged]));
    const { stdout } = await gatehouse(['check', '-', '--registries', '--config', config], {
      input,
    });
    expect(stdout.match(/\S+(?= is not a multi-platform image)/g)).toEqual([unsigned.tagged]);
  });

  test('invoke runs the built function, with credentials from Secrets Manager', async () => {
    registry.intercept = ({ headers }, response) =>
      headers.authorization !== 'Basic dXNlcjp3b3Jk' &&
      response.writeHead(401, { 'www-authenticate': 'Basic realm="r"' }).end();
    const registries = [{ host: registry.host, secret: 'ci/registry' }];
    const params = { ...paramsWith({ keys: ['awskms:///alias/release'] }), registries };
    const { stdout, stderr } = await commandOn(params, podOf([signed[0].tagged]))(
      'invoke',
      'verify-images',
    );
    expect(JSON.parse(stdout).response).toEqual({ uid: expect.any(String), allowed: true });
    expect(stderr).toContain('"verdict":"allow"');
    expect(stderr).not.toContain('dXNlcjp3b3Jk');
  });
});
