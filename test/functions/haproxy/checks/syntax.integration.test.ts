import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseLines, quote } from '../../../../functions/haproxy/checks/syntax.ts';
import { runChecker } from '../../../../shared/dry-run/index.ts';
import { ampleTime } from '../../../harness/haproxy.ts';
import { describeWith } from '../../../harness/parts.ts';

test('any quoted value is read back as that one word', () => {
  const unit = fc.constantFrom(...'ax0 \t\r\n\v"\'\\#{$}%é');
  fc.assert(
    fc.property(fc.string({ unit, minLength: 1 }), (value) => {
      const lines = parseLines(`before ${quote(value)} after`);
      expect(lines).toMatchObject([{ words: ['before', value, 'after'] }]);
      expect(lines[0].hasVariable).toBeFalsy();
    }),
    { numRuns: 500 },
  );
});

test('a value that HAProxy would cut short is refused', () => {
  expect(() => quote('a\0b')).toThrow('NUL');
});

test('comments and blank lines keep their numbers', () => {
  expect(parseLines('# a\r\n\r\n  b c#d\r\n')).toMatchObject([{ number: 3, words: ['b', 'c'] }]);
});

describeWith(['haproxy'], 'haproxy', () => {
  test('ends the first word where parseLines does, and finds the same quotes unclosed', async () => {
    const unit = fc.constantFrom(...'k \t"\'\\\\#', '\\x6b', '\\t', '"k k"', "'\\'");
    const lines = fc.array(fc.string({ unit, maxLength: 8 }), { minLength: 40, maxLength: 40 });
    for (const sample of fc.sample(lines, 15)) {
      const text = `global\n${sample.map((line) => `zz${line}\n`).join('')}`;
      const files = new Map([['a', text]]);
      const { output } = await runChecker({
        program: 'haproxy',
        args: ['-c', '-f', 'a'],
        files,
        ...ampleTime(),
      });
      const said = [...output.matchAll(/unknown keyword '(.*)' in 'global'|unmatched quote/g)];
      const [, ...parsed] = parseLines(text);
      expect(parsed.map(({ words }) => words[0])).toEqual(said.map(([, word]) => word));
    }
  });
});
