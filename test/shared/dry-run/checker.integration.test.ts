import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { runChecker } from '../../../shared/dry-run/index.ts';
import { folderWith } from '../../harness/files.ts';
import { describeWith } from '../../harness/parts.ts';

const run = (program, args, { files = {}, signal = new AbortController().signal } = {}) =>
  runChecker({ program, args, files: new Map(Object.entries(files)), signal });
const shell = (script, options) => run('sh', ['-c', script], options);

afterEach(() => vi.unstubAllEnvs());

test('the environment is empty', async () => {
  expect(await run('env', [])).toEqual({ code: 0, output: '' });
});

describeWith(['haproxy'], 'haproxy, which expands variables in its alerts,', () => {
  test("has none of the function's to show", async () => {
    vi.stubEnv('PRIVATE', 'private-words');
    const files = { a: 'global\n  "before-$PRIVATE-after"\n' };
    const { output } = await run('haproxy', ['-c', '-f', 'a'], { files });
    expect(output).toContain("unknown keyword 'before--after'");
  });
});

test.each([0, 3])('the directory is new, and gone after exit code %i', async (exit) => {
  const { code, output } = await shell(`pwd; echo *; : > left; exit ${exit}`, {
    files: { a: '', b: '' },
  });
  const [dir, listed] = output.split('\n');
  expect([code, listed, existsSync(dir)]).toEqual([exit, 'a b', false]);
});

test('when time runs out, the checker and its children end and the directory is gone', async () => {
  const controller = new AbortController();
  const note = join(folderWith(), 'note');
  const running = shell(
    `(while :; do echo "$PWD" > '${note}'; /bin/sleep 0.05; done) & echo $! > '${note}.pid'; wait`,
    controller,
  );
  const read = (file) => readFileSync(file, 'utf8').trim();
  const dir = await vi.waitUntil(
    () => existsSync(`${note}.pid`) && existsSync(note) && read(`${note}.pid`) && read(note),
    60_000,
  );
  controller.abort(new Error('out of time'));
  await expect(running).rejects.toThrow('out of time');
  expect(existsSync(dir)).toBe(false);
  await vi.waitFor(
    () => expect(() => process.kill(Number(read(`${note}.pid`)), 0)).toThrow('ESRCH'),
    60_000,
  );
});

test('of a flood of output, whole lines from each end are kept', async () => {
  const script = 'console.log("first"); console.log("a whole line\\n".repeat(1e6) + "last")';
  const { output } = await run('node', ['-e', script]);
  expect(output.length).toBeLessThan(66_000);
  expect(new Set(output.split('\n'))).toEqual(new Set(['first', 'a whole line', '…', 'last', '']));
});

test('no file is written outside the directory', async () => {
  await expect(shell('', { files: { '../a': '' } })).rejects.toThrow('a file name must be');
});

test('a checker that is missing or crashes gives no verdict', async () => {
  await expect(run('no-such-checker', [])).rejects.toMatchObject({
    unavailable: true,
    message: 'no-such-checker is neither in a layer nor on the PATH',
  });
  await expect(shell('kill -KILL $$')).rejects.toMatchObject({ unavailable: true });
});
