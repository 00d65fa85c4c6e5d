// How long a Pod waits for its images to be pinned and verified, when the registry is 20 ms away.
import { expect, test } from 'vitest';
import { Pod } from '../../shared/index.ts';
import { startCluster } from '../harness/cluster.ts';
import { pod } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { issue } from '../harness/pki.ts';
import { startRegistry } from '../harness/registry.ts';
import { startSigning } from '../harness/signing.ts';
import { serve } from '../harness/webhooks.ts';
import { markdownTable, median, rounded } from './statistics.ts';

const DELAY_MS = 20;
const IMAGES = 5;
const MOST_OVER_ONE = 2;
const WARM_UP_ROUNDS = 5;
const ROUNDS = 15;

describeWith(['kubernetes', 'cosign', 'notation', 'openssl'], 'verify-images', () => {
  test('a Pod of one new image, of five, and of five again', async ({ onTestFinished }) => {
    const [cluster, registry, signing, root] = await Promise.all([
      startCluster(),
      startRegistry(),
      startSigning(),
      issue('root'),
    ]);
    const [key, certificate] = await Promise.all([signing.key(), issue('build', { issuer: root })]);
    const trust = { trustStore: root.cert, identities: ['*'] };
    const cosigned = (format) => ({
      folder: format,
      signers: { keys: [key.pem] },
      sign: (image) => signing.sign(image, { format, key }),
      accepts: (reference) => signing.cosignAccepts(reference, key),
    });
    const formats = {
      "Cosign's tags": cosigned('tag'),
      "Cosign's bundles": cosigned('bundle'),
      Notation: {
        folder: 'notation',
        signers: { notation: [trust] },
        sign: (image) => signing.notarize(image, { certificate }),
        accepts: (reference) => signing.notationAccepts(reference, trust),
      },
    };
    const rules = Object.values(formats).map(({ folder, signers }) => ({
      images: [`${registry.host}/${folder}`],
      ...signers,
    }));
    const stack = await serve(
      { functions: { 'verify-images': { params: { rules } } } },
      { cluster },
    );
    onTestFinished(async () => {
      await stack.close();
      await Promise.all([cluster.stop(), registry.stop(), signing.close()]);
    });

    async function timed(work) {
      registry.calls = [];
      const start = performance.now();
      const result = await work();
      return { result, ms: performance.now() - start, calls: registry.calls.length };
    }

    let made = 0;
    /** Gives the images as they were stored. */
    async function create(references) {
      const containers = references.map((image, at) => ({ name: `c${at}`, image }));
      const metadata = { name: `pod-${made++}`, namespace: 'default' };
      const { spec } = await cluster.client.create(Pod, pod(metadata, { containers }));
      return spec.containers.map(({ image }) => image);
    }
    // What is verified is remembered by repository, so an image under a further name is new.
    const renamed = ({ tagged }) => tagged.replace(/:v1$/, `-copy${made}:v1`);
    const serveCopies = (request) => {
      request.url = request.url.replace(/-copy\d+/, '');
    };

    const rows = [];
    for (const [name, { folder, sign, accepts }] of Object.entries(formats)) {
      registry.reset();
      const images = [];
      for (let at = 0; at < IMAGES; at++) images.push(await registry.push(`${folder}/app-${at}`));
      for (const image of images) await sign(image);
      Object.assign(registry, { delayMs: DELAY_MS, intercept: serveCopies });

      const rounds = [];
      for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
        const one = await timed(() => create([renamed(images[0])]));
        const five = await timed(() => create(images.map(renamed)));
        const again = await timed(() => create(five.result));
        expect(five.result.map((image) => image.split('@')[1])).toEqual(
          images.map(({ digest }) => digest),
        );
        expect([five.calls, again.calls]).toEqual([IMAGES * one.calls, 0]);
        if (round < 0) continue;
        const program = await timed(() => accepts(images[0].tagged));
        expect(program.result).toBe(true);
        rounds.push([one, five, again, program]);
      }
      const sides = rounds[0].map(({ calls }, side) => ({
        calls,
        ms: median(rounds.map((round) => round[side].ms)),
      }));
      const ratio = sides[1].ms / sides[0].ms;
      const [one, five, ...rest] = sides.map(
        ({ ms, calls }) => `${rounded(ms)} ms, ${calls} calls`,
      );
      rows.push([name, one, five, ratio.toFixed(2), ...rest]);
      expect.soft(ratio, name).toBeLessThanOrEqual(MOST_OVER_ONE);
    }
    const header = ['Signed with', 'One new image', 'Five', 'Ratio', 'Again, by digest'];
    console.log(markdownTable([...header, 'Its own `verify`, of one'], rows));
  });
});
