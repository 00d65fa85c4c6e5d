import { readFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { createRegistryClient, registrySignal } from '../../../shared/index.ts';
import { createImageVerifier } from '../../../shared/signatures/verifier.ts';
import { folderWith } from '../../harness/files.ts';
import { describeWith, programPath } from '../../harness/parts.ts';
import { HOUR_MS, issue } from '../../harness/pki.ts';
import { run } from '../../harness/processes.ts';
import { startRegistry } from '../../harness/registry.ts';
import { ISSUER, startSigning } from '../../harness/signing.ts';

const WORKFLOW = 'https://ci.example/acme/app';
const SCAN = 'https://example.com/scan/v1';

describeWith(['cosign', 'notation', 'openssl'], 'what the real programs signed', () => {
  let registry;
  let signing;
  let key;
  let otherKey;
  let root;
  let trustedRoot;
  let pushed = 0;
  beforeAll(async () => {
    [registry, signing, root] = await Promise.all([startRegistry(), startSigning(), issue('root')]);
    [key, otherKey] = await Promise.all([signing.key(), signing.key()]);
    ({ trustedRoot } = signing.sigstore);
  });
  afterEach(() => {
    vi.useRealTimers();
    registry.reset();
  });
  afterAll(() => Promise.all([registry.stop(), signing.close()]));

  const newVerifier = () =>
    createImageVerifier(createRegistryClient({ registries: [registry.host] }));
  const withKey = ({ pem }, more) => ({ type: 'key', key: pem, ...more });
  const keyless = (identity, more) => ({
    type: 'certificate',
    identities: [{ issuer: ISSUER, subject: WORKFLOW, ...identity }],
    trustedRoot,
    ...more,
  });
  const push = (options) => registry.push(`app-${pushed++}`, options);
  const later = (hours) =>
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + hours * HOUR_MS });

  /** `verified`, or the problem. */
  async function judged(image, demand, { verifier = newVerifier(), ...options } = {}) {
    const signal = registrySignal({ remainingMs: () => 30_000 });
    const full = demand.signers ? demand : { signers: [demand] };
    const verdict = await verifier.verify(image, full, { signal, ...options });
    return verdict.problem ?? 'verified';
  }

  async function signed(options) {
    const image = await push();
    await signing.sign(image, options);
    return image;
  }

  describe.each(['tag', 'bundle'])('as a %s', (format) => {
    const suffix = format === 'tag' ? '.sig' : '';

    test('a key, with annotations and a count', async () => {
      const image = await signed({ format, key, flags: ['-a', 'env=prod'] });
      const [own, other] = [withKey(key), withKey(otherKey)];
      expect(await judged(image, { signers: [other, own] })).toBe('verified');
      expect(await judged(image, other)).toBe(
        'has a signature that was not made with a trusted key',
      );
      expect(await judged(image, { signers: [own], annotations: { env: 'prod' } })).toBe(
        'verified',
      );
      expect(await judged(image, { signers: [own], annotations: { env: 'dev' } })).toBe(
        'has a signature that lacks the annotation "env=dev"',
      );
      expect(await judged(image, withKey(key, { trustedRoot, transparencyLog: true }))).toBe(
        'has a signature that has no valid entry in a trusted transparency log',
      );
      const tooFew = 'has a signature from 1 of the 2 signers that it needs';
      expect(await judged(image, { signers: [own, other], count: 2 })).toBe(tooFew);
      expect(await judged(image, { signers: [own, { ...own }], count: 2 })).toBe(tooFew);
      await signing.sign(image, { format, key: otherKey, logged: true });
      expect(await judged(image, { signers: [own, other], count: 2 })).toBe('verified');
      expect(await judged(image, { ...other, trustedRoot, transparencyLog: true })).toBe(
        'verified',
      );
    });

    test('an RSA key, in another repository', async () => {
      const rsa = await signing.key(await issue('rsa', { rsa: true }));
      const repository = `${registry.host}/signatures`;
      const image = await signed({ format, key: rsa, repository });
      expect(await judged(image, withKey(rsa))).toBe('has no signature');
      expect(await judged(image, { signers: [withKey(rsa)], repository })).toBe('verified');
    });

    test('keyless, long after the certificate has expired', async () => {
      const image = await signed({
        format,
        identity: WORKFLOW,
        claims: { ref: 'refs/heads/main' },
      });
      later(24);
      const stranger = `has a signature that is by "${WORKFLOW}" of "${ISSUER}", which is not an identity that may sign`;
      const onBranch = (sourceRepositoryRef) => keyless({ extensions: { sourceRepositoryRef } });
      const root = JSON.parse(trustedRoot);
      const swapped = (part, from) => ({
        trustedRoot: JSON.stringify({ ...root, [part]: root[from] }),
      });
      const cases = [
        [keyless(), 'verified'],
        [keyless({ subject: { pattern: 'https://ci\\.example/acme/[a-z]+' } }), 'verified'],
        [keyless({ subject: { pattern: 'acme|https://ci.example/acme/a' } }), stranger],
        [keyless({ subject: WORKFLOW.slice(0, -1) }), stranger],
        [keyless({ issuer: `${ISSUER}.org` }), stranger],
        [onBranch('refs/heads/main'), 'verified'],
        [
          onBranch('refs/heads/x'),
          'whose sourceRepositoryRef is "refs/heads/main", not "refs/heads/x"',
        ],
        [keyless({}, { trustedRoot: undefined }), 'which is not trusted'],
        [keyless({}, swapped('tlogs', 'ctlogs')), 'no valid entry in a trusted transparency log'],
        [keyless({}, swapped('ctlogs', 'tlogs')), 'a certificate that no trusted log has recorded'],
      ];
      for (const [signer, outcome] of cases) expect(await judged(image, signer)).toContain(outcome);
    });

    test('keyless with a timestamp in place of the log', async () => {
      const image = await signed({ format, identity: WORKFLOW, logged: false, stamped: true });
      later(24);
      const untimed = JSON.stringify({ ...JSON.parse(trustedRoot), timestampAuthorities: [] });
      expect(await judged(image, keyless())).toContain('no valid entry');
      expect(await judged(image, keyless({}, { transparencyLog: false }))).toBe('verified');
      expect(
        await judged(image, keyless({}, { transparencyLog: false, trustedRoot: untimed })),
      ).toContain('has no trusted timestamp, and a certificate that expired at');
    });

    test('a condition is judged each time, and a newer attestation is found', async () => {
      const image = await push();
      const verifier = newVerifier();
      const demand = { signers: [keyless()], predicateType: SCAN };
      const attest = (day) =>
        signing.attest(image, { format, identity: WORKFLOW, type: SCAN, predicate: { day } });
      const since = (day) => ({
        verifier,
        objectionTo: ({ predicate }) => (predicate.day >= day ? undefined : 'is stale'),
      });
      await attest(1);
      expect(await judged(image, keyless())).toBe('has an attestation, but no signature');
      expect(await judged(image, { ...demand, predicateType: `${SCAN}0` })).toBe(
        `has no attestation of ${SCAN}0`,
      );
      expect(await judged(image, { ...demand, annotations: { env: 'prod' } })).toContain(
        'lacks the annotation "env=prod"',
      );
      expect(await judged(image, demand, since(1))).toBe('verified');
      registry.reset();
      expect(await judged(image, demand, since(1))).toBe('verified');
      expect(registry.calls).toEqual([]);
      expect(await judged(image, demand, since(2))).toBe(
        `has an attestation of ${SCAN} that is stale`,
      );
      await attest(2);
      expect(await judged(image, demand, since(2))).toBe('verified');
      const all = await verifier.verify(image, demand, {
        signal: AbortSignal.timeout(30_000),
        all: true,
      });
      expect(all.statements.map(({ predicate }) => predicate.day).sort()).toEqual([1, 2]);
    });

    test('thousands of signatures cost a bounded number of calls', async () => {
      const image = await signed({ format, key });
      const tag = image.attachedAt + suffix;
      const stored = await registry.manifest(image.repository, tag);
      const list = format === 'tag' ? 'layers' : 'manifests';
      const [real] = stored[list];
      const junk = Array.from({ length: 3000 }, (_, at) => ({
        ...real,
        digest: `sha256:${String(at).padStart(64, '0')}`,
      }));
      const serve = (items) => {
        registry.reset();
        registry.intercept = ({ url }, response) =>
          url.endsWith(tag) &&
          url.includes('manifests') &&
          response.end(JSON.stringify({ ...stored, [list]: items }));
      };
      serve([...junk, real]);
      expect(await judged(image, withKey(key))).toBe('verified');
      expect(registry.calls.length).toBeLessThan(15);
      serve([real, ...junk]);
      expect(await judged(image, withKey(key))).toContain('(only 100 were read; delete old ones)');
      expect(registry.calls.length).toBeLessThan(110);
    });

    test('a verdict is kept for ten minutes, and a failure or an outage not at all', async () => {
      const image = await push();
      const verifier = newVerifier();
      const judge = () => judged(image, withKey(key), { verifier });
      expect(await judge()).toBe('has no signature');
      await signing.sign(image, { format, key });
      const throttle = ({ url }, response) =>
        url.includes('/blobs/') && response.writeHead(429).end();
      registry.intercept = throttle;
      await expect(judge()).rejects.toThrow(`the registry ${registry.host} is throttling requests`);
      registry.reset();
      expect(await judge()).toBe('verified');
      registry.intercept = throttle;
      expect(await judge()).toBe('verified');
      later(11 / 60);
      await expect(judge()).rejects.toThrow('throttling');
    });
  });

  test('a bundle is found through the referrers API, on its second page', async () => {
    const image = await signed({ format: 'bundle', key });
    const index = await registry.manifest(image.repository, image.attachedAt);
    registry.intercept = ({ url }, response) => {
      if (url.endsWith(`manifests/${image.attachedAt}`)) return response.writeHead(404).end();
      if (url.endsWith('?page=2')) return response.end(JSON.stringify(index));
      const link = `<${url}?page=2>; rel="next"`;
      return (
        url.includes('/referrers/') && response.writeHead(200, { link }).end('{"manifests":[]}')
      );
    };
    expect(await judged(image, withKey(key))).toBe('verified');
  });

  test("another signature's log entry, or one with its time changed, proves nothing", async () => {
    const options = { format: 'tag', identity: WORKFLOW };
    const [image, other] = await Promise.all([signed(options), signed(options)]);
    const stored = (each) => registry.manifest(each.repository, `${each.attachedAt}.sig`);
    const [own, borrowed] = await Promise.all([stored(image), stored(other)]);
    const { annotations } = own.layers[0];
    const name = 'dev.sigstore.cosign/bundle';
    const backdated = annotations[name].replace(/(?<="integratedTime":)\d+/, (time) => +time + 1);
    for (const entry of [borrowed.layers[0].annotations[name], backdated]) {
      annotations[name] = entry;
      await registry.putManifest(image.repository, `${image.attachedAt}.sig`, own);
      expect(await judged(image, keyless())).toContain(
        'no valid entry in a trusted transparency log',
      );
    }
  });

  // Cosign 2 stores these. Cosign 3.0 refuses to, so the timestamp is added by hand.
  test("a tagged attestation's timestamp is of its whole envelope", async () => {
    const image = await push();
    const options = { format: 'tag', identity: WORKFLOW, logged: false };
    await signing.attest(image, { ...options, type: SCAN, predicate: {} });
    const tag = `${image.attachedAt}.att`;
    const stored = await registry.manifest(image.repository, tag);
    const [{ digest, annotations }] = stored.layers;
    const cwd = folderWith({});
    const query = ['ts', '-query', '-sha256', '-digest', digest.split(':')[1], '-out', 'query'];
    await run(programPath('openssl'), query, { cwd });
    const body = readFileSync(`${cwd}/query`);
    const reply = await fetch(signing.sigstore.timestampUrl, { method: 'POST', body });
    annotations['dev.sigstore.cosign/rfc3161timestamp'] = JSON.stringify({
      SignedRFC3161Timestamp: Buffer.from(await reply.arrayBuffer()).toString('base64'),
    });
    await registry.putManifest(image.repository, tag, stored);
    later(24);
    const signers = [keyless({}, { transparencyLog: false })];
    expect(await judged(image, { signers, predicateType: SCAN })).toBe('verified');
  });

  test("a certificate from one's own authority, through an intermediate", async () => {
    const intermediate = await issue('intermediate', { issuer: root, authority: 0 });
    const certificate = await issue('build', {
      issuer: intermediate,
      uri: WORKFLOW,
      hours: [-1, 1],
    });
    const image = await signed({
      format: 'tag',
      key: await signing.key(certificate),
      certificate,
      stamped: true,
    });
    const signer = { type: 'certificate', roots: root.cert, identities: [{ subject: WORKFLOW }] };
    expect(await judged(image, signer)).toBe('verified');
    expect(await judged(image, { ...signer, roots: (await issue('root')).cert })).toContain(
      'not trusted',
    );
    later(2);
    expect(await judged(image, signer)).toContain('has no trusted timestamp');
    const timestampAuthorities = signing.sigstore.timestampRoot;
    expect(await judged(image, { ...signer, timestampAuthorities })).toBe('verified');
  });

  test.each([false, true])('Notation, with rsa: %s', async (rsa) => {
    const certificate = await issue('build', { issuer: root, rsa, hours: [-1, 1] });
    const image = await push();
    const flags = ['--user-metadata=env=prod', '--expiry=24h'];
    await signing.notarize(image, { certificate, stamped: true, flags });
    const subject = 'x509.subject: C=US, ST=WA, O=Acme';
    const signer = { type: 'notation', trustStore: root.cert, identities: [subject] };
    const stamped = { ...signer, timestampAuthorities: signing.sigstore.timestampRoot };
    const cases = [
      [signer, 'verified'],
      [stamped, 'verified'],
      [{ ...signer, identities: ['*'] }, 'verified'],
      [{ ...signer, identities: [`${subject}, CN=buil`] }, 'not an identity that may sign'],
      [{ ...signer, trustStore: (await issue('root')).cert }, 'which is not trusted'],
      [{ ...signer, timestampAuthorities: root.cert }, 'no timestamp from a trusted authority'],
    ];
    for (const [each, outcome] of cases) {
      expect(await judged(image, each)).toContain(outcome);
      expect(await signing.notationAccepts(image.byDigest, each)).toBe(outcome === 'verified');
    }
    expect(await judged(image, { signers: [signer], annotations: { env: 'prod' } })).toBe(
      'verified',
    );
    expect(await judged(image, withKey(key))).toBe('has no signature');
    later(2);
    expect(await judged(image, signer)).toContain('a certificate that expired at');
    expect(await judged(image, stamped)).toBe('verified');
    later(24);
    expect(await judged(image, stamped)).toContain('has a signature that expired at');
  });

  test("Notation's COSE envelope is named as the obstacle", async () => {
    const image = await push();
    const certificate = await issue('build', { issuer: root });
    await signing.notarize(image, { certificate, flags: ['--signature-format=cose'] });
    const signer = { type: 'notation', trustStore: root.cert, identities: ['*'] };
    expect(await judged(image, signer)).toBe('has a signature that is COSE, and not JWS');
  });
});
