import { expect, test } from 'vitest';
import { loadHaproxy } from '../../../../functions/haproxy/rendering/program.ts';
import { failuresOfTests } from '../../../../functions/haproxy/rendering/validation-tests.ts';
import { Service } from '../../../../shared/index.ts';
import { ampleTime } from '../../../harness/haproxy.ts';
import { describeWith } from '../../../harness/parts.ts';

const template = `defaults
  timeout client 1s
frontend main
  bind 127.0.0.1:8080
  {{ extra }}
{% if refuse %}{% fail "no thanks" %}{% endif -%}
{% for one in resources.services %}backend {{ one.metadata.name }}
{% endfor %}`;
const named = (name, spec) => ({ metadata: { name }, spec });

async function failuresOf(one) {
  const spec = {
    haproxyConfig: { template },
    maps: {
      'a.map': {
        template: 'key value',
        postProcessing: [{ params: { pattern: 'v(al)ue', replace: '$1' } }],
      },
    },
    files: {
      'a.json': {
        template:
          '{"major": {{ capabilities.major | at_most: 2 }}, "ssl": {{ capabilities.features.openssl }}}',
      },
      chance: { template: '{% if dice %}{{ (1..1000) | sample: 1000 }}{% endif %}' },
    },
    sslCertificates: { 'a.pem': { template: 'pem' } },
    validationTests: {
      _global: { fixtures: { services: [named('b'), named('c', { from: 'global' })] } },
      one: { fixtures: { services: [named('a'), named('c', { from: 'own' })] }, ...one },
    },
  };
  const budget = ampleTime();
  const setting = {
    haproxy: await loadHaproxy(spec, budget),
    watches: { services: { resource: Service } },
    budget,
  };
  const found = [];
  for await (const { message } of failuresOfTests(spec, setting)) found.push(message);
  return found;
}

describeWith(['haproxy'], 'validationTests', () => {
  test.each([
    [
      { type: 'haproxy_valid' },
      { extraContext: { extra: 'nonsense' } },
      "unknown keyword 'nonsense'",
    ],
    [{ type: 'deterministic' }, { extraContext: { dice: true } }, 'two renderings differ'],
    [
      { type: 'contains', pattern: '^backend a$' },
      { fixtures: {} },
      'haproxy.cfg has no match for /^backend a$/',
    ],
    [
      { type: 'not_contains', pattern: 'maxconn' },
      { extraContext: { extra: 'maxconn 1' } },
      'haproxy.cfg has a match for /maxconn/',
    ],
    [{ type: 'match_count', pattern: '^backend', expected: '3' }, { fixtures: {} }, 'is 2, not 3'],
    [
      { type: 'match_order', patterns: ['backend b', 'backend c'] },
      { patterns: ['backend c', 'backend b'] },
      'no match for /backend b/ after /backend c/',
    ],
    [
      { type: 'equals', target: 'map:a.map', expected: 'key al' },
      { expected: 'key' },
      'map:a.map is "key al", not "key"',
    ],
    [
      { type: 'equals', target: 'cert:a.pem', expected: 'pem' },
      { target: 'cert:b.pem' },
      'there is no cert:b.pem; the files are a.map,',
    ],
    [
      { type: 'jsonpath', jsonpath: '{.resources.services[*].spec.from}', expected: 'own' },
      { fixtures: {} },
      'is "global", not "own"',
    ],
    [
      { type: 'jsonpath', target: 'file:a.json', jsonpath: '$.major', expected: 2 },
      { jsonpath: '$.minor' },
      'there is nothing at $.minor',
    ],
    [
      { type: 'jsonpath', target: 'file:a.json', jsonpath: 'ssl', expected: 'true' },
      { jsonpath: 'a[?(@)]' },
      'is not a field path',
    ],
    [
      { type: 'equals', target: 'rendering_error', expected: '' },
      { extraContext: { refuse: true } },
      'rendering_error is "no thanks"',
    ],
    [
      { type: 'not_contains', pattern: 'absent' },
      { extraContext: { refuse: true } },
      'phase render: no thanks',
    ],
    [{ type: 'contains', pattern: 'bind' }, { pattern: '(' }, 'Invalid regular expression'],
    [
      { type: 'contains', pattern: 'bind' },
      { pattern: undefined },
      'contains needs `pattern`; add it',
    ],
  ])('%j holds, but not with %j', async (assertion, change, reason) => {
    expect(await failuresOf({ assertions: [assertion] })).toEqual([]);
    expect(await failuresOf({ ...change, assertions: [{ ...assertion, ...change }] })).toEqual([
      expect.stringContaining(reason),
    ]);
  });

  test('a misspelt store and a test that asserts nothing both fail', async () => {
    expect(await failuresOf({ fixtures: { servces: [] } })).toEqual([
      'is not a store; use one of services',
      'has no assertions; add one',
    ]);
  });
});
