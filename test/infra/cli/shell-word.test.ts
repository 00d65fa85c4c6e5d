import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { shellWord } from '../../../infra/cli/shell-word.ts';

test('an ordinary path is left as it is', () => {
  expect(shellWord('.gatehouse/webhooks.yaml')).toBe('.gatehouse/webhooks.yaml');
});

test.each(['my state/a.yaml', "it's", '$HOME', '`id`', 'a;b', '*', '~', 'a\\b', '"', ''])(
  'a shell reads %j back unchanged',
  (text) => {
    const printed = execFileSync('sh', ['-c', `printf '[%s]' ${shellWord(text)}`]);
    expect(String(printed)).toBe(`[${text}]`);
  },
);
