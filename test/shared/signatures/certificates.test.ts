import { expect, test } from 'vitest';
import {
  CODE_SIGNING,
  certificatesIn,
  chainOf,
  TIME_STAMPING,
} from '../../../shared/signatures/certificates.ts';
import { distinctSigners } from '../../../shared/signatures/evidence.ts';
import { trustIn } from '../../../shared/signatures/trusted-root.ts';
import { issue } from '../../harness/pki.ts';

const EMPTY_SEQUENCE = Uint8Array.of(0x30, 0);

/** Each step is issued by the one before, and the first by a trusted root. */
async function judged(steps, usage = CODE_SIGNING) {
  const root = await issue('root');
  let last = root;
  for (const [at, options] of steps.entries())
    last = await issue(`n${at}`, { issuer: last, ...options });
  const [leaf, ...carried] = certificatesIn(last.chain);
  try {
    return chainOf(
      leaf,
      { carried, trusted: certificatesIn(root.cert) },
      { usage, time: Date.now() },
    ).length;
  } catch (error) {
    return error.message;
  }
}

test('a chain leads through the intermediates that a signature carries', async () => {
  expect(await judged([{ authority: 1 }, { authority: 0 }, { usage: null }])).toBe(4);
});

test.each([
  ['an issuer that is no authority', [{}, {}], 'which is not trusted'],
  ['too many authorities', [{ authority: 0 }, { authority: 0 }, {}], 'may not have so many'],
  ["a server's certificate", [{ usage: 'serverAuth' }], 'which is for another use'],
  [
    'an unknown critical extension',
    [{ extensions: [['1.2.3', true, EMPTY_SEQUENCE]] }],
    '1.2.3 cannot be checked',
  ],
  [
    'name constraints',
    [{ authority: 0, extensions: [['2.5.29.30', false, EMPTY_SEQUENCE]] }, {}],
    'cannot be checked',
  ],
])('%s breaks it', async (_, steps, problem) => {
  expect(await judged(steps)).toContain(problem);
});

test('only a certificate for timestamps vouches for the time', async () => {
  expect(await judged([{ usage: 'timeStamping' }], TIME_STAMPING)).toBe(2);
  expect(await judged([{ usage: null }], TIME_STAMPING)).toContain('another use');
});

test("the shipped root's own chains hold", () => {
  const { timestampAuthorities, certificateAuthorities, logs } = trustIn();
  const [leaf, ...trusted] = timestampAuthorities[0].certificates;
  expect(chainOf(leaf, { carried: [], trusted }, { usage: TIME_STAMPING, time: 0 })).toHaveLength(
    2,
  );
  expect(certificateAuthorities.at(-1).certificates[0].subject).toContain('sigstore-intermediate');
  expect(logs.tlogs.map(({ baseURL }) => baseURL)).toContain('https://rekor.sigstore.dev');
});

test.each([
  ['a1 b1', 1],
  ['a1 a2', 1],
  ['a1 a2 b1', 2],
  ['a1 b1 c2 c3', 2],
])('signers and their identities %s count as %i', (pairs, count) => {
  expect(distinctSigners(pairs.split(' ').map(([signer, who]) => ({ signer, who })))).toBe(count);
});
