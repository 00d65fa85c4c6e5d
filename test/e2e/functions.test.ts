// What only shows in a function's own process, run from its artifact.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { planDeployment } from '../../infra/config/load.ts';
import { startLocalStack } from '../../infra/local/local-stack.ts';
import { reviewFor } from '../../shared/review/request-for.ts';
import { configFile, folderWith } from '../harness/files.ts';
import { pod } from '../harness/objects.ts';
import { policies } from '../harness/policies.ts';
import { gatehouse } from '../harness/processes.ts';
import { serve } from '../harness/webhooks.ts';

async function answerOf(stack, name, podName, request) {
  const { body } = await stack.post(name, JSON.stringify(reviewFor(pod(podName), request)));
  return JSON.parse(body).response ?? body;
}

describe("a member that fails leaves the others' verdicts", () => {
  const FAULTS = {
    throws: 'null.boom',
    hangs: 'await new Promise(() => {})',
    spins: 'for (;;);',
    'spins-after-a-wait': 'await sleep(5); for (;;);',
    'spins-through-promises': 'for (;;) await 0;',
    backtracks: "await sleep(5); /^(a+)+$/.test('a'.repeat(99) + 'b')",
    'spins-in-a-timer': 'await new Promise(() => setTimeout(() => { for (;;); }))',
    'spins-when-aborted': 'signal.onabort = () => { for (;;); }; await new Promise(() => {})',
    'forgets-a-promise': "Promise.reject(new Error('lost')); await new Promise(() => {})",
    'throws-in-a-timer': 'await new Promise(() => setTimeout(() => null.boom))',
  };
  const source = (define, method, body) => `
    import { setTimeout as sleep } from 'node:timers/promises';
    import { ${define}, Pod } from 'gatehouse';
    export default ${define}({
      on: [Pod], deadlineShare: 0.15, async ${method}({ name, object, oldObject, place, deny, signal }) { ${body} },
    });`;
  const breaksTheLoop =
    'setImmediate(() => {}); await new Promise(() => setImmediate(() => { for (;;); }))';
  const faults = Object.entries({
    ...FAULTS,
    'breaks-the-loop': breaksTheLoop,
    'spins-when-ratcheted': "if (oldObject) deny('', 'stands'); else for (;;);",
  })
    .map(([name, code]) => `if (name === '${name}') { ${code} }`)
    .join('\n');
  const files = {
    'faulty.ts': source('defineValidator', 'validate', faults),
    'waits.ts': source(
      'defineValidator',
      'validate',
      "for (let i = 0; i < 3; i++) await sleep(10); deny('', 'no')",
    ),
    'faulty-edit.ts': source('defineMutator', 'mutate', faults),
    'edits.ts': source(
      'defineMutator',
      'mutate',
      "object.metadata.labels = { ...object.metadata.labels, [place.function]: '' }",
    ),
  };
  const entry = (file) => ({ use: `./${file}.ts`, bundle: 'b', failurePolicy: 'Ignore' });
  let stack;

  beforeAll(async () => {
    const functions = {
      before: entry('waits'),
      faulty: entry('faulty'),
      after: entry('waits'),
      first: entry('edits'),
      'faulty-edit': entry('faulty-edit'),
      last: entry('edits'),
    };
    stack = await serve({ functions }, { files });
  });
  afterAll(() => stack?.close());

  test.each(Object.keys(FAULTS))('a validator that %s', async (fault) => {
    expect(await answerOf(stack, 'b-validator', fault)).toMatchObject({
      status: { message: '2 violations:\n- before: no\n- after: no' },
      warnings: [expect.stringContaining('faulty could not judge this request')],
    });
  });

  test('a validator that spins on the stored object keeps its denial of the update', async () => {
    const name = 'spins-when-ratcheted';
    const update = { operation: 'UPDATE', oldObject: pod(name) };
    expect(await answerOf(stack, 'b-validator', name, update)).toMatchObject({
      allowed: false,
      status: { message: expect.stringContaining('faulty: stands') },
    });
  });

  test.each(['spins', 'spins-after-a-wait'])('a mutator that %s', async (fault) => {
    const { patch, warnings } = await answerOf(stack, 'b-mutator', fault);
    expect(JSON.parse(Buffer.from(patch, 'base64'))[0].value).toEqual({ first: '', last: '' });
    expect(warnings).toEqual([expect.stringContaining('passed its deadline of 1.5 s')]);
  });

  test('and the same process goes on answering', async () => {
    const { allowed, warnings } = await answerOf(stack, 'b-validator', 'fine');
    expect([allowed, warnings]).toEqual([false, undefined]);
    const strays = stack.logs.filter((line) => line.includes('stray-error'));
    expect(strays).toEqual([
      expect.not.stringContaining('lost'),
      expect.stringContaining('TypeError'),
    ]);
  });

  test('one that breaks the event loop costs an instance, and not every later call', async () => {
    await answerOf(stack, 'b-validator', 'breaks-the-loop');
    expect((await answerOf(stack, 'b-validator', 'fine')).allowed).toBe(false);
    expect(stack.logs.filter((line) => line.includes('stray-error')).length).toBeLessThan(30);
  });
});

test('two entries for one file do not share its state', async () => {
  const remembers = `
    import { defineValidator, Pod } from 'gatehouse';
    import * as z from 'zod/mini';
    let first;
    export default defineValidator({
      on: [Pod], params: z.object({ word: z.string() }),
      validate({ params, deny }) { deny('', (first ??= params.word)); },
    });`;
  const entry = (word) => ({ use: './remembers.ts', bundle: 'b', params: { word } });
  const functions = { x: entry('one'), y: entry('two') };
  const stack = await serve({ functions }, { files: { 'remembers.ts': remembers } });
  onTestFinished(() => stack.close());
  expect((await answerOf(stack, 'b-validator', 'web')).status.message).toBe(
    '2 violations:\n- x: one\n- y: two',
  );
});

test("a loader's data and side files reach the function, and a set's members follow from them", async () => {
  const baseDir = folderWith({
    'words/short.txt': 'web',
    'words/long.txt': 'kuku',
    'engine.ts': `
      import { defineSet, defineValidator, Pod } from 'gatehouse';
      import * as z from 'zod/mini';
      const forbids = (word) => defineValidator({ on: [Pod], validate({ name, deny }) {
        if (name.includes(word)) deny('metadata.name', 'holds ' + word);
      } });
      export default ({ data, file }) => defineSet({
        params: z.object({}),
        members: Object.fromEntries(data.map((key) => [key, forbids(new TextDecoder().decode(file('../' + key)))])),
      });`,
  });
  const wordLoader = (use, dir) => {
    const data = readdirSync(join(dir, use)).map((name) => name.replace('.txt', ''));
    const files = new Map(
      data.map((key) => [`../${key}`, readFileSync(join(dir, use, `${key}.txt`))]),
    );
    return { module: join(dir, 'engine.ts'), data, files };
  };
  const config = { name: 'platform', functions: { words: { use: './words', bundle: 'all' } } };
  const deployment = planDeployment(config, { baseDir, loaders: [wordLoader] });
  const stack = await startLocalStack(deployment, { stateDir: folderWith(), onLog() {} });
  onTestFinished(() => stack.close());
  expect((await answerOf(stack, 'all-validator', 'kuku-web')).status.message).toBe(
    '2 violations:\n- words-long: metadata.name: holds kuku\n- words-short: metadata.name: holds web',
  );
});

test('a job that is off does nothing, whoever calls it', async () => {
  const config = { functions: { census: { use: './census.ts', mode: 'off' } } };
  const stack = await serve(config, { files: policies });
  await stack.runJob('census').finally(() => stack.close());
  expect(stack.logs.map((line) => JSON.parse(line))).toMatchObject([
    { event: 'job', skipped: 'the mode is off' },
  ]);
  expect(
    await gatehouse(['run', 'census', '--config', configFile(config, policies)]),
  ).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('census is off in default'),
  });
});
