import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatAmount } from '../../../../functions/hnc/quota/limits.ts';
import { parseQuantity } from '../../../../shared/index.ts';

test.each([
  ['0', true, '0'],
  ['1.5', false, '1500m'],
  ['2000', false, '2k'],
  ['1.5Gi', true, '1536Mi'],
  ['1G', true, '1000000000'],
  ['500m', true, '500m'],
])('%s is written, with binary %s, as %s', (quantity, binary, written) => {
  expect(formatAmount(parseQuantity(quantity), { binary })).toBe(written);
});

test('writing an amount loses nothing', () => {
  const amounts = fc.tuple(fc.bigInt(0n, 10n ** 6n), fc.nat(2), fc.nat(15));
  fc.assert(
    fc.property(amounts, fc.boolean(), ([digits, kibi, tens], binary) => {
      const amount = digits * 1024n ** BigInt(kibi) * 10n ** BigInt(tens);
      expect(parseQuantity(formatAmount(amount, { binary }))).toBe(amount);
    }),
  );
});
