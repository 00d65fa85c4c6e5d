import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checksFor } from '../../../../functions/haproxy/checks/check.ts';
import { runTrial } from '../../../../shared/dry-run/trial.ts';
import { folderWith } from '../../../harness/files.ts';
import { ampleTime, newCertificate } from '../../../harness/haproxy.ts';
import { describeWith } from '../../../harness/parts.ts';

const LISTED = {
  paths: [
    '/var/lib/edge',
    '/run/edge.pid',
    '/run/edge/*',
    '/etc/edge/*',
    '/srv/ca',
    '/srv/ca/a.pem',
  ],
  mountPath: '/etc/rendered',
  variables: {
    PORT: 8080,
    MODE: 'http',
    PEERS: '10.0.0.1 10.0.0.2',
    ODD: 'a" #$b\n',
    LOG: '/run/edge/log',
  },
};

async function problemsOf({ global = '', proxy = '', files }, allowed = LISTED) {
  const main = `global\n  ${global}\nlisten main\n  mode http\n  bind 127.0.0.1:8080\n  ${proxy}\n`;
  const rendered = new Map(Object.entries({ 'haproxy.cfg': main, ...files }));
  const program = { render: () => ({ files: rendered }), ...checksFor(allowed) };
  const trial = await runTrial(program, {}, ampleTime());
  expect(trial.files.get('haproxy.cfg')).toBe(main);
  return trial.problems();
}

describeWith(['haproxy'], 'lines that the operator lists', () => {
  test.each([
    { global: 'chroot /var/lib/edge' },
    { global: 'pidfile "/run/edge.pid" # kept' },
    { global: 'stats socket /run/edge/admin.sock mode 660 level admin' },
    { global: 'log /run/edge/log local0' },
    { global: 'log "$LOG" local0' },
    { global: 'presetenv PORT 80', proxy: `bind ":\${PORT}"` },
    { global: 'ca-base /srv/ca', proxy: 'server a 10.0.0.1:443 ssl verify required ca-file a.pem' },
    { global: 'crt-base /etc/edge/private', proxy: 'bind :443 ssl crt site.pem' },
    {
      global: 'crt-base /etc/edge\n  ca-base /srv/ca/',
      proxy: 'bind :443 ssl crt-list /etc/rendered/list',
      files: { list: 'a.pem [ca-file a.pem verify optional] a.example\n' },
    },
    { global: 'default-path origin /etc/rendered', proxy: 'acl a src -f a', files: { a: '' } },
    { proxy: 'bind :81,/run/edge/a.sock,unix@/run/edge/b.sock' },
    { proxy: 'server a /run/edge/a.sock\n  server b unix@/run/edge/b.sock' },
    { proxy: 'errorfile 503 /etc/edge/503.http' },
    { proxy: 'acl a src -f /etc/edge/blocked' },
    { proxy: 'use_backend %[path,map_beg(/etc/rendered/a.map,main)]', files: { 'a.map': '' } },
    { proxy: `mode "\${MODE-bogus}"\n  acl a src "\${PEERS[*]}"` },
    { proxy: 'http-request return content-type a/b string "$ODD"' },
  ])('%j loads, and is refused when it is not listed', async (lines) => {
    expect(await problemsOf(lines)).toEqual([]);
    expect((await problemsOf(lines, { paths: [], variables: {} }))[0]).toMatch(/^phase sandbox: /);
  });

  test('a rendered certificate is read through crt-base', async () => {
    const [one, other] = [await newCertificate(), await newCertificate()];
    const lines = { global: 'crt-base /etc/rendered/', proxy: 'bind :443 ssl crt a.pem' };
    const withKey = ({ key }) =>
      problemsOf({ ...lines, files: { 'a.pem': `${one.cert}\n${key}` } });
    expect(await withKey(one)).toEqual([]);
    expect((await withKey(other))[0]).toMatch(/^phase semantic: /);
  });

  test.each([
    [{ proxy: 'balance "$MODE"' }, /balance only supports.*\n> 6 \| {3}balance "\$MODE"/s],
    [{ proxy: '.if defined(PORT)\n  mode bogus\n.endif' }, /unknown proxy mode 'bogus'/],
    [{ global: 'stats socket /run/edge/a.sock level none' }, /only supports 'user'/],
    [{ proxy: 'acl a src -f /etc/rendered/absent' }, /failed to open pattern file/],
    [{ proxy: 'server a 10.0.0.1:1 ssl crl-file /etc/edge/crl' }, /ALERT[^\n]*\/etc\/edge\/crl/],
  ])('HAProxy still judges %j', async (lines, said) => {
    expect((await problemsOf(lines))[0]).toMatch(said);
  });

  test.each([
    { global: 'chroot /var/lib/edge/below' },
    { global: 'chroot /var/lib/edges' },
    { global: 'pidfile /run/edge/../other.pid' },
    { global: 'pidfile /etc/rendered/../other.pid' },
    { global: 'pidfile "/run/edge/$UNLISTED"' },
    { global: 'setenv PORT 1' },
    { global: 'presetenv UNLISTED 1' },
    { global: 'lua-load /etc/edge/a.lua' },
    { global: 'ca-base /srv/ca', proxy: 'server a 10.0.0.1:1 ssl ca-file b.pem' },
    { global: 'ca-base /etc/edge', proxy: 'server a 10.0.0.1:1 ssl ca-file ../a.pem' },
    { proxy: 'bind /run/edge/a.sock,/run/other.sock' },
    { proxy: 'bind :443 ssl crt-list /etc/rendered/list', files: { list: '/other.pem' } },
    { proxy: `bind ":\${UNLISTED-80}"` },
  ])('%j is still refused', async (lines) => {
    expect(await problemsOf(lines)).toEqual([expect.stringMatching(/^phase sandbox: /)]);
  });

  test('a listed path is neither read nor written, though it exists on this machine', async () => {
    const folder = folderWith({ private: 'not-an-address\n', map: 'not an-address\n' });
    const lines = {
      global: `pidfile ${folder}/pid\n  stats socket ${folder}/sock`,
      proxy: `acl a src -f ${folder}/private\n  http-request set-var(txn.a) src,map_ip(${folder}/map)`,
    };
    expect(await problemsOf(lines, { paths: [`${folder}/*`], variables: {} })).toEqual([]);
    expect(readdirSync(folder)).toEqual(['map', 'private']);
  });

  test("the sandbox sees a variable's value", async () => {
    const marker = join(folderWith(), 'ran');
    const files = { 'a.lua': `io.open(${JSON.stringify(marker)}, "w"):close()` };
    const allowed = { paths: [], variables: { EMPTY: '', UP: '..' } };
    expect(await problemsOf({ global: 'lua"$EMPTY"-load a.lua', files }, allowed)).toEqual([
      expect.stringContaining('lua-load loads Lua'),
    ]);
    expect(existsSync(marker)).toBe(false);
    expect(await problemsOf({ proxy: 'acl a src -f "$UP/a"' }, allowed)).toEqual([
      expect.stringContaining('"../a" is outside'),
    ]);
  });
});
