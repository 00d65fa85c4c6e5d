import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { startCluster } from '../harness/cluster.ts';
import { deployment, namespace, pod } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { HOUR_MS, issue } from '../harness/pki.ts';
import { gatehouse } from '../harness/processes.ts';
import { startRegistry } from '../harness/registry.ts';
import { ISSUER, startSigning } from '../harness/signing.ts';
import { serve } from '../harness/webhooks.ts';

const WORKFLOW = 'https://ci.example/acme/app';
const SCAN = 'https://example.com/scan/v1';
/** A mutator that runs after the pin, and brings in an image of its own. */
const LATE_SIDECAR = `
import { defineMutator, Pod } from 'gatehouse';
export default defineMutator({
  on: [Pod],
  mutate({ object }) {
    const image = object.metadata.annotations?.sidecar;
    if (image) object.spec.containers[1] ??= { name: 'sidecar', image };
  },
});`;

describeWith(['kubernetes', 'cosign', 'notation', 'openssl'], 'verify-images', () => {
  let cluster;
  let registry;
  let signing;
  let stack;
  let key;
  let root;
  let trust;
  let made = 0;
  beforeAll(async () => {
    [cluster, registry, signing, root] = await Promise.all([
      startCluster({ flags: ['--feature-gates=ImageVolume=true'] }),
      startRegistry(),
      startSigning(),
      issue('root'),
    ]);
    key = await signing.key();
    trust = { trustStore: root.cert, identities: ['x509.subject: C=US, ST=WA, O=Acme, CN=build'] };
    const condition = "now - timestamp(predicate.scannedAt) < duration('168h')";
    const rules = [
      {
        images: [`${registry.host}/acme`],
        keys: ['./cosign.pub'],
        keyless: [{ issuer: ISSUER, identity: WORKFLOW }],
        certificates: [{ roots: './root.pem' }],
        notation: [{ ...trust, trustStore: './root.pem' }],
      },
      {
        images: [`${registry.host}/acme/scanned`],
        attestations: [
          {
            predicateType: SCAN,
            keys: ['./cosign.pub'],
            condition,
            message: 'the scan is over a week old',
          },
        ],
      },
    ];
    const functions = {
      'verify-images': {
        timeoutSeconds: 25,
        params: { rules, trustedRoot: './trusted_root.json' },
      },
      audit: { params: { registries: true } },
      'z-sidecar': { use: './sidecar.ts' },
    };
    const files = {
      'cosign.pub': key.pem,
      'root.pem': root.cert,
      'trusted_root.json': signing.sigstore.trustedRoot,
      'sidecar.ts': LATE_SIDECAR,
    };
    stack = await serve({ functions }, { cluster, files });
  });
  beforeEach(() => void registry.reset());
  afterAll(async () => {
    await stack.close();
    await Promise.all([cluster.stop(), registry.stop(), signing.close()]);
  });

  const push = (options) => registry.push(`acme/app-${made++}`, options);
  const specOf = (image) => ({ containers: [{ name: 'app', image }] });
  const podOf = (image, metadata, spec) =>
    pod({ name: `pod-${made++}`, ...metadata }, { ...specOf(image), ...spec });

  async function apply(input) {
    const { code, stdout, stderr } = await cluster.kubectl(['apply', '-f', '-', '-o', 'json'], {
      input,
    });
    return code === 0 ? JSON.parse(stdout) : stderr;
  }
  /** The image as it was stored, or the denial. */
  const outcomeOf = async ({ tagged }) => {
    const result = await apply(podOf(tagged));
    return result.spec?.containers[0].image ?? result;
  };

  const cosigned = (format) => ({
    sign: (image) => signing.sign(image, { format, key }),
    signWrongly: async (image) => signing.sign(image, { format, key: await signing.key() }),
    wrongKey: 'has a signature that was not made with a trusted key',
    suffix: format === 'tag' ? '.sig' : '',
    accepts: ({ tagged }) => signing.cosignAccepts(tagged, key),
  });
  const notarize = async (image, issuer, name = 'build') =>
    signing.notarize(image, { certificate: await issue(name, { issuer }) });
  const notarized = {
    sign: (image) => notarize(image, root),
    signWrongly: async (image) => notarize(image, await issue('root')),
    wrongKey:
      'has a signature that has a certificate from "C=US, ST=WA, O=Acme, CN=root", which is not trusted',
    suffix: '',
    accepts: ({ tagged }) => signing.notationAccepts(tagged, trust),
  };

  describe.each([
    ["cosign's tags", cosigned('tag')],
    ["cosign's bundles", cosigned('bundle')],
    ['Notation', notarized],
  ])(
    'with %s, as its own program judges',
    (_, { sign, signWrongly, wrongKey, suffix, accepts }) => {
      async function expectDenied(image, reason) {
        expect(await outcomeOf(image)).toContain(reason);
        expect(await accepts(image)).toBe(false);
      }

      test('a signed index is admitted and pinned, until its tag moves', async () => {
        const image = await push({ platforms: ['amd64', 'arm64'] });
        await expectDenied(image, 'has no signature');
        await sign(image);
        expect(await outcomeOf(image)).toBe(image.pinned);
        expect(await accepts(image)).toBe(true);

        const moved = await registry.push(image.repository);
        await expectDenied(
          moved,
          `spec.containers[0].image: "${moved.pinned}" in container "app" has no signature; the tag v1 now points at ${moved.digest}, and may have moved after signing`,
        );

        const signatures = await registry.manifest(image.repository, image.attachedAt + suffix);
        await registry.putManifest(image.repository, moved.attachedAt + suffix, signatures);
        await expectDenied(moved, `has a signature that is for another image, "${image.digest}"`);
      });

      test('the wrong key is denied', async () => {
        const image = await push();
        await signWrongly(image);
        await expectDenied(image, wrongKey);
      });
    },
  );

  describe.each(['tag', 'bundle'])('as a %s', (format) => {
    test('keyless needs the whole identity', async () => {
      const image = await push();
      await signing.sign(image, { format, identity: `${WORKFLOW}-other` });
      expect(await outcomeOf(image)).toContain(
        `is by "${WORKFLOW}-other" of "${ISSUER}", which is not an identity that may sign`,
      );
      await signing.sign(image, { format, identity: WORKFLOW });
      expect(await outcomeOf(image)).toBe(image.pinned);
    });

    test('an attestation is no signature, and must meet its condition', async () => {
      const image = await registry.push(`acme/scanned/${format}`);
      const scan = (predicate) => signing.attest(image, { format, key, type: SCAN, predicate });
      await scan({ scannedAt: new Date(Date.now() - 169 * HOUR_MS) });
      const denial = await outcomeOf(image);
      expect(denial).toContain('has an attestation, but no signature');
      expect(denial).toContain(
        `has an attestation of ${SCAN} that fails its condition: the scan is over a week old`,
      );
      // Here cosign is laxer: it takes any bundle by the key for a signature.
      expect(await signing.cosignAccepts(image.tagged, key)).toBe(format === 'bundle');
      await signing.sign(image, { format, key });
      await scan({ unrelated: true });
      expect(await outcomeOf(image)).toContain('(no such key: scannedAt)');
      await scan({ scannedAt: new Date() });
      expect(await outcomeOf(image)).toBe(image.pinned);
    });
  });

  test('a certificate counts only if it was valid when it signed', async () => {
    const image = await push();
    const signWith = async (hours) => {
      const certificate = await issue('build', { issuer: root, hours });
      await signing.sign(image, {
        format: 'tag',
        key: await signing.key(certificate),
        certificate,
        stamped: true,
      });
    };
    await signWith([-3, -2]);
    expect(await outcomeOf(image)).toMatch(
      /has a signature that was made at \S+ with a certificate that expired at/,
    );
    await signWith([-1, 1]);
    expect(await outcomeOf(image)).toBe(image.pinned);
  });

  test("Notation's identity must match whole", async () => {
    const image = await push();
    await notarize(image, root, 'build-other');
    expect(await outcomeOf(image)).toContain(
      'CN=build-other", which is not an identity that may sign',
    );
    expect(await notarized.accepts(image)).toBe(false);
  });

  describe('in a cluster', () => {
    let good;
    let bad;
    beforeAll(async () => {
      [good, bad] = await Promise.all([push(), push()]);
      await signing.sign(good, { format: 'bundle', key });
    });

    test('every place that names an image is pinned and judged', async () => {
      const everywhere = (image) =>
        podOf(
          good.tagged,
          { annotations: { sidecar: image } },
          {
            initContainers: [{ name: 'init', image }],
            volumes: [{ name: 'model', image: { reference: image } }],
          },
        );
      const input = everywhere(good.tagged);
      const { spec, metadata } = await apply(input);
      const images = [...spec.initContainers, ...spec.containers].map(({ image }) => image);
      expect([...images, spec.volumes[0].image.reference]).toEqual(Array(4).fill(good.pinned));
      expect(
        (await apply(everywhere(bad.tagged))).match(/in \w+ "\w+" has no signature/g),
      ).toHaveLength(3);

      const debug = ({ tagged }) =>
        cluster.kubectl(['debug', metadata.name, '--profile=baseline', `--image=${tagged}`]);
      expect((await debug(bad)).stderr).toContain('spec.ephemeralContainers[0].image');
      expect((await debug(good)).code).toBe(0);

      registry.reset();
      const again = await apply({
        ...input,
        metadata: { ...input.metadata, labels: { again: 'yes' } },
      });
      expect(again.spec.containers[0].image).toBe(good.pinned);
      expect(again.spec.ephemeralContainers[0].image).toBe(good.pinned);
      expect(registry.calls).toEqual([]);
    });

    test('a template is judged, and keeps its tag', async () => {
      const { spec } = await apply(deployment('good', specOf(good.tagged)));
      expect(spec.template.spec.containers[0].image).toBe(good.tagged);
      expect(await apply(deployment('bad', specOf(bad.tagged)))).toContain(
        `spec.template.spec.containers[0].image: "${bad.tagged}" in container "app" has no signature`,
      );
    });

    test('audit, when asked to, finds a workload whose tag has moved', async () => {
      const image = await push();
      await signing.sign(image, { format: 'tag', key });
      const workload = deployment('moved', specOf(image.tagged));
      workload.metadata.namespace = 'shop';
      await cluster.apply([
        namespace('shop'),
        workload,
        podOf(image.tagged, { namespace: 'shop' }),
      ]);
      await registry.push(image.repository);
      const flags = ['--config', stack.file, '--kubeconfig', cluster.kubeconfig, '-n', 'shop'];
      const { code, stdout } = await gatehouse(['audit', '--registries', '-o', 'json', ...flags]);
      const { results } = JSON.parse(stdout);
      const verdicts = results.filter((each) => each.function === 'verify-images');
      // The Pod was pinned before the tag moved.
      expect(Object.fromEntries(verdicts.map(({ kind, verdict }) => [kind, verdict]))).toEqual({
        Deployment: 'deny',
        Pod: 'pass',
      });
      expect(code).toBe(1);

      await stack.runJob('audit');
      const findings = () => stack.logs.filter((line) => line.includes('"finding"'));
      await expect
        .poll(() => findings().filter((line) => line.includes(image.tagged)))
        .toEqual([expect.stringContaining('has no signature')]);
    });

    test('a registry that throttles is named, and the image not called unsigned', async () => {
      registry.intercept = (_, response) => response.writeHead(429).end();
      for (const tagged of [bad.tagged, bad.pinned]) {
        const denial = await outcomeOf({ tagged });
        expect(denial).toContain(`the registry ${registry.host} is throttling requests; try again`);
        expect(denial).not.toContain('signature');
      }
    });
  });
});
