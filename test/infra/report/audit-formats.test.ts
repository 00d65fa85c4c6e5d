import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { auditReport, podOf, resultOf, TIME } from './fleet-sample.ts';
import { HOSTILE } from './sample.ts';

const FLEET = { eu: ['security'], us: ['security'] };
const denied = (name, message) =>
  podOf('eu', ['shop', 'web', name], [resultOf('security', 'deny', message)]);
const textOf = async (...args) => stripVTControlCharacters(await auditReport('text', ...args));

test('a row counts the messages that it has no room for, and keeps all of one object', async () => {
  const pods = Array.from({ length: 50 }, (_, at) => denied(`web-${at}`, `web-${at} is wrong`));
  const text = await textOf(FLEET, pods);
  expect(text).toContain('deny  security  Deployment shop/web in eu (50 Pods)\n');
  expect(text).toContain('web-9 is wrong\n  - and 40 more, which --output json lists\n');

  const violations = pods.flatMap(({ results }) => results[0].violations);
  const whole = podOf(
    'eu',
    ['shop', 'web', 'web-1'],
    [{ ...resultOf('security', 'deny'), violations }],
  );
  expect((await textOf(FLEET, [whole])).match(/is wrong/g)).toHaveLength(50);
});

test("one cluster's many problems do not hide that another is down", async () => {
  const flood = Array.from({ length: 500 }, (_, at) => ({ cluster: 'eu', message: `eu: ${at}` }));
  const entries = [denied('web-1'), ...flood, { cluster: 'us', message: 'us: no answer' }];
  expect(await textOf(FLEET, entries)).toContain('eu: partly judged\nus: not judged\n');
  expect(JSON.parse(await auditReport('json', FLEET, entries)).problems.slice(-2)).toEqual([
    { cluster: 'eu', message: 'and 400 more problems in eu' },
    { cluster: 'us', message: 'us: no answer' },
  ]);
});

test.each(['text', 'json', 'sarif', 'junit', 'html', 'policyreport'])(
  '%s carries the cluster and the time, and no control character',
  async (output) => {
    const object = podOf(
      undefined,
      ['shop', HOSTILE, HOSTILE],
      [resultOf('security', 'deny', HOSTILE)],
    );
    const written = await auditReport(output, { 'prod-eu': ['security'] }, [object]);
    const report = written.replace(/\p{Cc}\[\d+m/gu, '');
    expect(report).toContain('prod-eu');
    expect(report).toContain(output === 'policyreport' ? `${TIME / 1000}` : '2030-01-31T12:00:00');
    expect(report).not.toMatch(/[^\P{Cc}\n]|\p{Bidi_Control}|\ufffd|^\s*::/mu);
  },
);

test('a policy report tells an error from a skip, and is never about another report', async () => {
  const object = podOf(
    'eu',
    ['shop', 'web', 'web-1'],
    [
      ...['deny', 'warn', 'skip', 'pass'].map((verdict) => resultOf(verdict, verdict)),
      resultOf('slow', 'skip', '', { unanswered: 'outage', reason: 'no answer' }),
      resultOf('broken', 'deny', 'it threw', { unanswered: 'crash' }),
    ],
  );
  const report = { ...object, stored: { apiVersion: 'wgpolicyk8s.io/v1alpha2' } };
  const text = await auditReport('policyreport', FLEET, [
    object,
    report,
    { cluster: 'us', message: 'us: no\nanswer' },
  ]);
  const [{ results, summary }, ...others] = parseAllDocuments(text).map((one) => one.toJS());
  expect(results.map(({ result }) => result).join()).toBe('fail,warn,skip,pass,error,error');
  expect([summary, others]).toEqual([{ pass: 1, fail: 1, warn: 1, error: 2, skip: 1 }, []]);
  expect(results[0].properties).toEqual({ cluster: 'eu', workload: 'Deployment/web' });
  expect(text).toMatch(/\n# not judged: us: no\\u000aanswer\n$/);
});
