// The language's own conformance suite, without the cases that need protocol buffers.
import { tests } from '@bufbuild/cel-spec/testdata/conformance.js';
import { expect, test } from 'vitest';
import {
  CompileError,
  createEnvironment,
  EvaluationError,
  EXTENSIONS,
  equal,
  Run,
} from '../../../shared/cel/index.ts';
import { mapOf } from '../../../shared/cel/values/maps.ts';
import { BYTES, double, int, kindOf, TYPE, uint } from '../../../shared/cel/values/value.ts';

const SUITES = `basic comparisons conversions fields fp_math integer_math lists logic macros macros2
  optionals parse plumbing string timestamps`.split(/\s+/);

const NEEDS_PROTOBUF = /TestAllTypes|google\.protobuf\.\w+\s*\{|objectValue|enumValue|"container"/;

const VALUES = {
  nullValue: () => null,
  boolValue: (value) => value,
  stringValue: (value) => value,
  int64Value: (value) => int(BigInt(value)),
  uint64Value: (value) => uint(BigInt(value)),
  doubleValue: (value) => double(Number(value)),
  bytesValue: (value) => BYTES.of(Buffer.from(value, 'base64')),
  typeValue: (value) => TYPE.of(value),
  listValue: ({ values = [] }) => values.map(celValue),
  mapValue: ({ entries = [] }) =>
    mapOf(entries.map(({ key, value }) => [celValue(key), celValue(value)])),
};

function celValue(described) {
  const [[kind, value]] = Object.entries(described);
  return VALUES[kind](value);
}

function casesOf({ name, suites = [], tests: own = [] }, path = []) {
  return [
    ...own.map(({ original }) => ({ ...original, name: [...path, name, original.name].join('/') })),
    ...suites.flatMap((suite) => casesOf(suite, [...path, name])),
  ];
}

function passes({ expr, bindings = {}, value = { boolValue: true }, typedResult, evalError }) {
  const variables = Object.keys(bindings);
  const cel = createEnvironment({ variables, functions: EXTENSIONS, mixedLiterals: true });
  const given = Object.fromEntries(variables.map((name) => [name, celValue(bindings[name].value)]));
  try {
    const found = cel.compile(expr).evaluate(given);
    const wanted = celValue(typedResult?.result ?? value);
    const isSame = Object.is(found, wanted) || equal(found, wanted, new Run());
    return !evalError && isSame && kindOf(found) === kindOf(wanted);
  } catch (error) {
    if (error instanceof EvaluationError || error instanceof CompileError)
      return Boolean(evalError);
    throw error;
  }
}

// Kubernetes checks every expression, and has no variable with a dot in its name.
const cases = tests.suites
  .filter(({ name }) => SUITES.includes(name))
  .flatMap((suite) => casesOf(suite))
  .filter((one) => !one.disableCheck && !NEEDS_PROTOBUF.test(JSON.stringify(one)))
  .filter(({ bindings = {} }) => !Object.keys(bindings).join().includes('.'));

test('every case passes, except where the API server departs from the suite too', () => {
  const failed = cases.filter((one) => !passes(one)).map(({ name }) => name.split('/').at(-1));
  expect(cases.length).toBeGreaterThan(1000);
  // The comparison with a real server has an expression of each of these three kinds.
  expect(failed).toEqual([
    ...['field_access', 'has_field'].flatMap((use) =>
      ['slash', 'dash', 'dot'].map((mark) => `${use}_${mark}`),
    ),
    'map_value_repeat_key',
    'map_value_repeat_key_heterogeneous',
    'map_null_entry_no_such_key',
    'map_present_key_invalid_field',
  ]);
});
