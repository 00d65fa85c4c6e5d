// The interpreter is what Gatekeeper runs, so it is the oracle for the Wasm module and its host.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { compileRego } from '../../../infra/rego/compile.ts';
import { HOST_BUILTINS } from '../../../shared/rego/builtins/all.ts';
import { RegoProgram } from '../../../shared/rego/program.ts';
import { folderWith } from '../../harness/files.ts';
import { describeWith, programPath } from '../../harness/parts.ts';
import { COMPOSED, callsOf, OPERANDS } from './expressions.ts';

const SAMPLES = Number(process.env.SAMPLES ?? 12);
const UNREPEATABLE = ['rand.intn', 'time.now_ns', 'uuid.rfc4122'];

const groups = [
  ...Object.keys(OPERANDS).map((name) => [name, fc.sample(callsOf(name), SAMPLES)]),
  ...Object.entries(COMPOSED).map(([name, each]) => [name, fc.sample(each, 4 * SAMPLES)]),
];

/** Each result goes out as text, in which a set is still a set and a number keeps its digits. */
function regoFor(expressions) {
  const rules = expressions.map(
    (expression, at) => `violation[[${at}, sprintf("%v", [[${expression}]])]] { true }`,
  );
  return ['package calls', 'hide(x) = y { y := object.get({"x": x}, "x", null) }', ...rules].join(
    '\n',
  );
}

describeWith(['opa'], 'built-ins, against `opa eval`', () => {
  const expressions = groups.flatMap(([, each]) => each);
  let ours;
  let theirs;

  beforeAll(() => {
    const rego = regoFor(expressions);
    const file = join(folderWith({ 'calls.rego': rego }), 'calls.rego');
    const args = [
      'eval',
      '--v0-compatible',
      '--format=raw',
      '--data',
      file,
      'data.calls.violation',
    ];
    const byExpression = (results) => new Map(results.map(([at, text]) => [expressions[at], text]));
    theirs = byExpression(
      JSON.parse(execFileSync(programPath('opa'), args, { maxBuffer: 2 ** 28 }).toString()),
    );
    const { templates, files } = compileRego([{ rego }]);
    expect(templates[0].problems).toEqual([]);
    const program = new RegoProgram((name) => files.get(name));
    ours = byExpression(program.violations(templates[0].entrypoint, { review: {} }));
  }, 300_000);

  test('every built-in of the host is compared', () => {
    expect([...Object.keys(OPERANDS), ...UNREPEATABLE].sort()).toEqual(
      [...HOST_BUILTINS.keys()].sort(),
    );
    expect(theirs.size).toBeGreaterThan(new Set(expressions).size / 2);
  });

  test.each(groups)('%s', (_, each) => {
    const differing = [...new Set(each)].filter(
      (expression) => ours.get(expression) !== theirs.get(expression),
    );
    expect(
      differing.map((call) => `${call} is ${ours.get(call)}, not ${theirs.get(call)}`),
    ).toEqual([]);
  });
});
