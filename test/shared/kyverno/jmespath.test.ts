import { expect, test } from 'vitest';
import { compileQuery, Missing, search } from '../../../shared/kyverno/jmespath/query.ts';

const root = { a: { b: null, list: [{ n: 1 }, { n: 2 }] }, labels: { expref: 'x' } };

test('only a plain path tells a missing key from null', () => {
  expect(compileQuery('a.c.d')(root)).toEqual(new Missing('c'));
  expect(compileQuery('a.list[0].constructor')(root)).toEqual(new Missing('constructor'));
  expect(compileQuery('a.b.c')(root)).toBeNull();
  expect(compileQuery("a.c || 'other'")(root)).toBe('other');
});

test('an integer too large for a double is still compared', () => {
  const spec = { grace: 9_000_000_000_000_000_001n, name: 'web' };
  const found = [
    'grace > `300`',
    'grace >= `300`',
    'grace < `300`',
    '`300` <= grace',
    'name > `1`',
  ];
  expect(found.map((query) => search(query, spec))).toEqual([true, true, false, true, null]);
});

test.each([
  ['a.list[?n > `1`].n', [2]],
  ['keys(labels)', ['expref']],
  ["keys(a.c)[?@ == 'x']", null],
  ['a.b.[x, y]', null],
  ['contains(a.list, `{"n": 2}`)', true],
  ["to_number('')", null],
  ['to_string(`{"b": 1, "a": 2}`)', '{"a":2,"b":1}'],
  [String.raw`'a\\b\'c'`, String.raw`a\\b'c`],
  ["add('1Gi', '512Mi')", '1536Mi'],
  ["add('1h', `5`)", '1h0m5s'],
  ["subtract('1', '250m')", '750m'],
  ["multiply('100Mi', `1.5`)", '150Mi'],
  ["divide('1Gi', '256Mi')", 4],
  ["divide('3h', `2`)", '1h30m0s'],
  ['modulo(`7`, `4`)', 3],
  ["sum(['100m', '1', '900m'])", '2'],
  ['round(`2.345`, `1`)', 2.3],
  ["replace('a-b-c-d', '-', '+', `2`)", 'a+b+c-d'],
  ["replace_all('a-b', '-', '$&')", 'a$&b'],
  ["trim('xyaxy', 'yx')", 'a'],
  ["trim('xx', 'x')", ''],
  ["trim_prefix('oci://a', 'oci://')", 'a'],
  ["truncate('abcdef', `2`)", 'ab'],
  ["split('a/b', '/')", ['a', 'b']],
  ["compare('a', 'b')", -1],
  ["equal_fold('Ab', 'aB')", true],
  ["to_boolean('TRUE')", true],
  ["regex_match('^[[:digit:]]+$', `12`)", true],
  // biome-ignore lint/suspicious/noTemplateCurlyInString: that is how Go names a group
  ["regex_replace_all('^(\\w+)/(?P<rest>.*)', 'hub/app', '${1}x/$rest$9')", 'hubx/app'],
  ["regex_replace_all('a*', 'baac', '-')", '-b-c-'],
  ["regex_replace_all_literal('a', 'ba', '$1')", 'b$1'],
  ["pattern_match('a?c*', 'abcd')", true],
  ["semver_compare('1.10.0', '>1.9.0 <2.0.0')", true],
  ["semver_compare('2.0.0-rc.1', '>=2.0.0 || 1.x.x')", false],
  ["path_canonicalize('/var//run/../lib/')", '/var/lib'],
  ["image_normalize('redis')", 'docker.io/redis:latest'],
  ["base64_decode(base64_encode('é'))", 'é'],
  ["sha1('abc')", 'a9993e364706816aba3e25717850c26c9cd0d89d'],
  ["parse_yaml('at: 2030-01-02').at", '2030-01-02'],
  ['items(`{"b": 1, "a": 2}`, \'k\', \'v\')[0]', { k: 'a', v: 2 }],
  ["object_from_lists(['a', 'b'], [`1`])", { a: 1, b: null }],
  ["lookup(labels, 'toString')", null],
  ['label_match(`{"expref": "x"}`, labels)', true],
  ["time_add('2030-01-31T23:00:00+02:00', '90m')", '2030-02-01T00:30:00+02:00'],
  ["time_utc('2030-01-01T00:30:00+05:30')", '2029-12-31T19:00:00Z'],
  ["time_parse('Mon Jan _2 3:04PM 2006', 'Tue Mar  5 1:07PM 2030')", '2030-03-05T13:07:00Z'],
  ["time_since('', '2030-01-01T00:00:00Z', '2030-01-02T00:00:01.5Z')", '24h0m1.5s'],
  ["time_truncate('2030-01-01T17:37:00Z', '2h')", '2030-01-01T16:00:00Z'],
  ["time_to_cron('2030-03-05T13:07:00-07:00')", '7 13 5 3 2'],
])('%s', (expression, value) => {
  expect(search(expression, root)).toEqual(value);
});

test('random() follows its expression', () => {
  const make = () => search("random('id-[0-9a-f]{24}(x|y)?')", root);
  expect(make()).toMatch(/^id-[0-9a-f]{24}[xy]?$/);
  expect(make()).not.toBe(make());
});

test.each([
  ['length(a.c)', 'length(): it does not take a value of type null'],
  ["add('1h', '1Gi')", 'add(): it does not take a duration and a quantity'],
  ['divide(`1`, `0`)', 'divide(): the divisor is zero'],
  ["time_utc('2030-02-30T00:00:00Z')", 'time_utc(): there is no such time'],
  ["parse_yaml('a: [hunter2')", 'parse_yaml(): it is not valid YAML'],
  ["base64_decode('hunter2')", 'base64_decode(): the text is not base64'],
])('%s fails, and quotes no value', (expression, message) => {
  expect(() => search(expression, root)).toThrow(
    new RegExp(`failed: ${message.replace(/[()]/g, '\\$&')}$`),
  );
});

test.each(['labels.app-name', 'labels.expref-name', 'labels.example.com/team'])(
  '%s fails with the advice to quote the key',
  (expression) => expect(() => search(expression, root)).toThrow('in double quotes'),
);

test('x509_decode reads a certificate and a request', async () => {
  await import('reflect-metadata');
  const x509 = await import('@peculiar/x509');
  const signingAlgorithm = { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' };
  const rsa = { ...signingAlgorithm, modulusLength: 1024, publicExponent: Uint8Array.of(1, 0, 1) };
  const keys = await crypto.subtle.generateKey(rsa, true, ['sign', 'verify']);
  const extensions = [new x509.SubjectAlternativeNameExtension([{ type: 'dns', value: 'a.test' }])];
  const given = { name: 'CN=shop, O=Acme', keys, signingAlgorithm, extensions };
  const notAfter = new Date('2040-01-02T03:04:05Z');
  const made = {
    certificate: await x509.X509CertificateGenerator.createSelfSigned({ ...given, notAfter }),
    request: await x509.Pkcs10CertificateRequestGenerator.create(given),
  };
  const shared = {
    Subject: { CommonName: 'shop', Organization: ['Acme'] },
    DNSNames: ['a.test'],
    PublicKey: { E: 65537 },
  };
  expect(search('x509_decode(@)', made.request.toString('pem'))).toMatchObject(shared);
  expect(search('x509_decode(@)', made.certificate.toString('pem'))).toMatchObject({
    ...shared,
    NotAfter: '2040-01-02T03:04:05Z',
    Version: 3,
  });
});
