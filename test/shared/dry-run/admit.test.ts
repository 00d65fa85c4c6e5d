import { describe, expect, test, vi } from 'vitest';
import { accessFor, admitChange, compileTemplates } from '../../../shared/dry-run/index.ts';
import { ConfigMap, defineValidator } from '../../../shared/index.ts';
import { bindPolicy } from '../../../shared/policy/bind.ts';
import { admit } from '../../../shared/simulator/admit.ts';
import { readingCluster } from '../../../shared/simulator/live.ts';
import { simulatedRequest } from '../../../shared/simulator/request.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { clusterOf } from '../../harness/haproxy.ts';
import { namespace } from '../../harness/objects.ts';

const WORDS = `{% for one in resources.words %}{% if one.data.word == "fail" %}{% fail "failed" %}{% endif -%}
{% for n in (1..one.data.warnings) %}{% warn one, n %}{% endfor %}{{ one.data.word }} {% endfor %}`;

/** A program that loads no word twice, never "bad", and "needy" only beside "needed". */
async function check(files) {
  const words = files.get('words').trim().split(' ');
  const isWrong = (word, at) =>
    word.startsWith('bad') ||
    words.indexOf(word) < at ||
    (word === 'needy' && !words.includes('needed'));
  return words.filter(isWrong).map((message) => ({ phase: 'words', message }));
}

function policyWith(objects, { template = WORDS, ...selectors } = {}) {
  const watches = { words: { resource: ConfigMap, ...selectors } };
  const render = compileTemplates({ files: { words: { template } } });
  const policy = defineValidator({
    on: [ConfigMap],
    operations: ['CREATE', 'UPDATE', 'DELETE'],
    access: accessFor(watches),
    validate: (context) => admitChange(context, { watches, render, check }),
  });
  return testPolicy(policy, { timeoutSeconds: 30, cluster: clusterOf(objects) });
}

const entry = (name, word, metadata, warnings = 0) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace: 'default', name, ...metadata },
  data: { word, warnings },
});

describe('the overlay', () => {
  const [a, b] = [entry('a', 'needed'), entry('b', 'needy')];

  test('adds on CREATE, replaces on UPDATE and hides on DELETE', async () => {
    const policy = policyWith([a, b]);
    expect((await policy.create(entry('c', 'needed'))).messages).toEqual(['phase words: needed']);
    expect((await policy.update(a, a)).messages).toEqual([]);
    expect((await policy.delete(a)).messages).toEqual(['phase words: needy']);
    expect((await policy.delete(b)).messages).toEqual([]);
  });

  test('takes leaving a selector for a removal, and entering for an addition', async () => {
    const off = { labels: { off: '' } };
    const policy = policyWith([a, b, entry('c', 'bad', off)], { labelSelector: '!off' });
    expect((await policy.update(a, entry('a', 'needed', off))).allowed).toBe(false);
    expect((await policy.update(entry('c', 'bad', off), entry('c', 'bad'))).allowed).toBe(false);
    expect((await policy.create(entry('d', 'bad', off))).allowed).toBe(true);
  });

  test('honours selectors on namespaces and fields', async () => {
    const policy = policyWith([namespace('in', { on: 'yes' }), namespace('out')], {
      namespaceSelector: 'on=yes',
      fieldSelector: 'data.word=bad',
    });
    const samples = [
      ['bad', 'in'],
      ['bad', 'out'],
      ['bad-too', 'in'],
    ];
    const results = samples.map(([word, home]) =>
      policy.create(entry('a', word, { namespace: home })),
    );
    expect((await Promise.all(results)).map(({ allowed }) => allowed)).toEqual([false, true, true]);
  });
});

test('only warnings about the object are shown: ten, and a count', async () => {
  const policy = policyWith([entry('other', 'a', {}, 20)]);
  expect((await policy.create(entry('own', 'b', {}, 12))).warnings).toEqual([
    ...'1 2 3 4 5 6 7 8 9 10'.split(' '),
    'and 2 more warnings',
  ]);
});

describe('over a broken base', () => {
  const many = Array.from({ length: 40 }, (_, at) => entry(`good-${at}`, `word-${at}`));
  const [bad, failing] = [entry('bad', 'bad'), entry('failing', 'fail', { namespace: 'private' })];

  test('a sound change passes, and learns no name in another namespace', async () => {
    expect(await policyWith([...many, bad, failing]).create(entry('new', 'fresh'))).toMatchObject({
      allowed: true,
      warnings: [
        'the configuration was already invalid because of ConfigMap default/bad and an object in another namespace, which this check left out',
      ],
    });
  });

  test('an unsound change is told of its own fault alone', async () => {
    const policy = policyWith([...many, bad]);
    expect((await policy.create(entry('new', 'word-7'))).messages).toEqual(['phase words: word-7']);
    expect((await policy.update(bad, entry('bad', 'bad-still'))).messages).toEqual([
      'phase words: bad-still',
    ]);
  });

  test('each of two bad objects can be repaired or deleted', async () => {
    const policy = policyWith([bad, failing]);
    expect((await policy.update(bad, entry('bad', 'good'))).allowed).toBe(true);
    expect((await policy.delete(failing)).allowed).toBe(true);
  });

  test('of two objects that clash, the newer is to blame', async () => {
    const [older, newer] = ['2030', '2031'].map((year) => ({
      creationTimestamp: `${year}-01-01T00:00:00Z`,
    }));
    const policy = policyWith([entry('a', 'same', newer), entry('b', 'same', older)]);
    expect((await policy.create(entry('c', 'fresh'))).warnings[0]).toContain(
      'ConfigMap default/a,',
    );
  });

  test('a render failure excuses no update but that of the finalizers', async () => {
    const held = entry('a', 'fail', { finalizers: ['example.com/hold'] });
    const policy = policyWith([held]);
    expect((await policy.update(held, held)).messages).toEqual(['phase render: failed']);
    expect((await policy.update(held, entry('a', 'fail'))).allowed).toBe(true);
  });

  test('broken templates block a write, but no deletion', async () => {
    const policy = policyWith(many, { template: '{% fail "broken" %}' });
    expect(await policy.create(entry('a', 'fresh'))).toMatchObject({
      messages: ['phase render: broken'],
      warnings: ['the configuration was already invalid, whatever the objects hold'],
    });
    expect((await policy.delete(many[0])).allowed).toBe(true);
  });
});

test.each([
  ['loads', 'fine', 1],
  ['has an object that fails it', 'fail', 20],
])(
  'an audit of a cluster that %s shares its renderings, and no verdict changes',
  async (_, word, most) => {
    const words = [word, ...Array.from({ length: 39 }, (_, at) => `word${at}`)];
    const items = words.map((one) => entry(one, one, { uid: one }, one === 'word7' ? 1 : 0));
    const edited = { ...items[1], data: { word: 'bad', warnings: 0 } };
    const body = JSON.stringify({ items, metadata: {} });
    async function audit(revision) {
      const watches = { words: { resource: ConfigMap } };
      const render = vi.fn(compileTemplates({ files: { words: { template: WORDS } } }));
      const policy = defineValidator({
        on: [ConfigMap],
        access: accessFor(watches),
        validate: (context) => admitChange(context, { watches, render, check, revision }),
      });
      const policies = [{ name: 'words', bound: bindPolicy(policy), filter: {}, mode: 'enforce' }];
      const live = readingCluster({ place: {}, policies }, async () => ({ status: 200, body }));
      const results = [];
      for (const object of [...items, edited]) {
        const request = simulatedRequest(object, { resources: [ConfigMap] });
        results.push(...(await live.afterSharedReads(() => admit(live, request))).results);
      }
      return { results, renderings: render.mock.calls.length };
    }
    const [apart, shared] = [await audit(undefined), await audit('1')];
    expect(shared.results).toEqual(apart.results);
    expect(shared.results.at(-1).verdict).toBe('deny');
    expect(apart.renderings).toBeGreaterThan(items.length);
    expect(shared.renderings).toBeLessThanOrEqual(most + 1);
  },
);
