import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { check, inspect } from '../../../../functions/haproxy/checks/check.ts';
import { runTrial } from '../../../../shared/dry-run/trial.ts';
import { folderWith } from '../../../harness/files.ts';
import { ampleTime } from '../../../harness/haproxy.ts';
import { describeWith } from '../../../harness/parts.ts';

const filesOf = (main, others) =>
  new Map(Object.entries({ 'haproxy.cfg': `${main}\n`, ...others }));
const refusals = (...args) =>
  inspect(filesOf(...args))
    .filter(({ phase }) => phase === 'sandbox')
    .map(({ message }) => message);
const trialOf = (files) => runTrial({ render: () => ({ files }), inspect, check }, {}, ampleTime());
const LISTEN = 'listen main\n  mode http\n  bind 127.0.0.1:8080';

describeWith(['haproxy'], 'what haproxy -c would do, were it not refused first', () => {
  test.each([
    'lua-load a.lua',
    'lua-load-per-thread a.lua',
    'no lua-load a.lua',
    'default lua-load a.lua',
    `"lua"-'load' a.lua`,
    '\\x6cua-load\\x00more a.lua',
    '\rlua-load a.lua',
    '\vlua-load a.lua',
    `"\${UNSET-lua-load}" a.lua`,
    'setenv WORD lua-load\n  "$WORD" a.lua',
    '.if 1\n  lua-load a.lua\n.endif',
  ])('run Lua: %j', async (line) => {
    const marker = join(folderWith(), 'ran');
    const script = `io.open(${JSON.stringify(marker)}, "w"):close()`;
    const files = filesOf(`global\n  ${line}\n${LISTEN}`, { 'a.lua': script });
    expect((await trialOf(files)).problems()[0]).toMatch(/^phase sandbox: /);
    expect(existsSync(marker)).toBe(false);
    await check(files, ampleTime());
    expect(existsSync(marker)).toBe(true);
  });

  test.each([
    ['acl a req.len -f PATH', {}],
    ['acl a req.len -f ../../../../../../../..PATH', {}],
    ['http-request set-var(txn.a) src,map_ip(PATH)', {}],
    ['http-request set-var(txn.a) src map_ip(PATH)', {}],
    [`http-request set-header A '%[src,map_ip("PATH")]'`, {}],
    ['http-request return content-type a/b lf-file .//page', { page: '%[src,map_ip(PATH)]' }],
  ])('read a file outside: %j', async (line, others) => {
    const outside = join(folderWith({ private: 'private-words here\n' }), 'private');
    const given = filesOf(`${LISTEN}\n  ${line}`, others);
    const files = new Map([...given].map(([name, text]) => [name, text.replace('PATH', outside)]));
    const problems = (await trialOf(files)).problems();
    expect(problems).toEqual([
      expect.stringMatching(/^phase sandbox: .* is outside the configuration's directory/),
    ]);
    expect(JSON.stringify(await check(files, ampleTime()))).toContain('private-words');
  });
});

test.each([
  'bind :443 ssl crt /x',
  'bind :443 ssl crt-list /x',
  'bind :80,/x',
  'bind unix@/x',
  'no bind :443 ssl crt /x',
  'default crt-base /x',
  'bind :80 namespace ../x',
  'server a 10.0.0.1:443 ssl ca-file /x',
  'server a /x',
  'default-server crl-file a/../../x',
  'errorfile 503 /x',
  'http-error status 503 errorfile /x',
  'http-request return file /x',
  'http-request return hdr a b\\\tfile /x',
  'http-request deny if { path -i -f "" /x }',
  'acl a path -f file@/x',
  'acl a req.hdr(a),jwt_verify(RS256,/x) 1',
  'crt-base ..',
  'default-path origin /x',
  'default-path parent',
  'backing-file /x',
  'stats socket /x',
  'log /dev/log local0',
  'server-state-file /x',
  'ssl-dh-param-file /x',
  'filter spoe config /x',
  'load crt a.pem key /x',
])('%j names a path outside', (line) => {
  expect(refusals(line)).toEqual([
    expect.stringContaining("is outside the configuration's directory"),
  ]);
});

test.each([
  ['bind :443 ssl crt-list ./list', { list: '/x.pem host' }],
  ['bind :443 ssl crt-list list', { list: 'a.pem [ca-file /x]' }],
  ['filter spoe config list', { list: 'filter spoe config list\nacl a src -f /x' }],
])('%j is followed into %j', (line, others) => {
  expect(inspect(filesOf(`frontend a\n${line}`, others))).toMatchObject([
    { phase: 'sandbox', at: { file: 'list' } },
  ]);
});

test.each([
  'program a',
  'external-check command a',
  'ssl-engine a',
  'ssl-provider-path .',
  'filter opentracing config a',
])('%j would run code', (line) =>
  expect(refusals(line)).toEqual([expect.stringMatching(/runs code|loads a plugin/)]),
);

test.each([
  'acl a path_beg /etc/passwd /a/../b',
  'http-request redirect location /login',
  'use_backend %[path,map_beg(routes.map,/default)]',
  'server a 10.0.0.1:80 redir /elsewhere',
  'bind :443 ssl crt ./a.pem alpn h2,http/1.1\r',
  'stats uri /stats',
  'no option httplog',
  '# lua-load /x',
  `http-request return string "lua-load /x \\$HOME" hdr a '$B'`,
])('%j is let through', (line) => {
  expect(refusals(line)).toEqual([]);
});
