import { expect, test } from 'vitest';
import { check, inspect } from '../../../../functions/haproxy/checks/check.ts';
import { ampleTime } from '../../../harness/haproxy.ts';
import { describeWith } from '../../../harness/parts.ts';

const LISTEN = 'listen main\n  bind 127.0.0.1:8080\n';
const filesOf = (text) => new Map([['haproxy.cfg', `${text}\n`]]);
const SERVER = 'server a 10.0.0.1:80';

describeWith(['haproxy'], 'the quick checks agree with haproxy -c', () => {
  test.each([
    [
      `${SERVER}\n${LISTEN}`,
      'syntax: server comes before any section; move it into a frontend, backend or listen',
    ],
    [`${LISTEN}backend`, 'syntax: backend has no name; give it one'],
    [
      `${LISTEN}backend a/b`,
      'syntax: backend name: "a/b" must hold only letters, digits, "-", "_", "." and ":"',
    ],
    [`${LISTEN}backend main`, 'syntax: backend main: line 1 has that name; rename one'],
    [`${LISTEN}description "a`, 'syntax: the quote " is never closed; close or escape it'],
    [
      `${LISTEN}.if 0\ndescription 'a\n.endif`,
      "syntax: the quote ' is never closed; close or escape it",
    ],
    [`${LISTEN}bind :65536`, 'schema: listen main: bind port: "65536" must be between 1 and 65535'],
    [
      `${LISTEN}bind :80,127.0.0.1:0`,
      'schema: listen main: bind port: "0" must be between 1 and 65535',
    ],
    [
      `${LISTEN}${SERVER} weight 257`,
      'schema: listen main: weight: "257" must be between 0 and 256',
    ],
    [
      `${LISTEN}default-server weight -1`,
      'schema: listen main: weight: "-1" must be between 0 and 256',
    ],
    [
      `${LISTEN}${SERVER} inter 1.5s`,
      'schema: listen main: inter: "1.5s" must be a whole number with a unit of us, ms, s, m, h or d',
    ],
    [
      `${LISTEN}timeout server soon`,
      'schema: listen main: timeout server: "soon" must be a whole number with a unit of us, ms, s, m, h or d',
    ],
    [
      `${LISTEN}timeout server 25d`,
      'schema: listen main: timeout server: "25d" must be at most 2147483647ms, which is under 25 days',
    ],
  ])('both refuse %j', async (text, expected) => {
    expect(inspect(filesOf(text)).map(({ phase, message }) => `${phase}: ${message}`)).toEqual([
      expected,
    ]);
    expect(await check(filesOf(text), ampleTime())).not.toEqual([]);
  });

  test.each([
    'bind :65535',
    'bind :8000-8010',
    `${SERVER} weight 256 inter 2s\r`,
    'server weight 10.0.0.1:80 weight 0 cookie inter check',
    'timeout server 24d # "',
    'timeout server 2147483647',
    'timeout server 3000000000us',
    "description it\\'s",
    '.if 0\ntimeout server soon\nbackend main\n.endif',
  ])('both accept %j', async (line) => {
    expect(inspect(filesOf(LISTEN + line))).toEqual([]);
    expect(await check(filesOf(LISTEN + line), ampleTime())).toEqual([]);
  });

  test('a configuration in which nothing listens cannot be loaded', async () => {
    expect(await check(filesOf('backend a'), ampleTime())).toMatchObject([{ phase: 'semantic' }]);
  });
});
