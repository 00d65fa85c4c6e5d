import type { Result } from '../../shared/simulator/result.ts';
import { json, jsonItems } from './escape.ts';
import type { Format, ReportedObject } from './format.ts';

export function jsonFormat(): Format {
  const items = jsonItems();
  return {
    start: '{"results":[',
    add: (object) => items(object.results.map((result) => entryOf(object, result))),
    end: ({ problems, passedOver }) =>
      `\n]${listIfAny('problems', problems)}${listIfAny('passedOver', passedOver)}}\n`,
  };
}

function listIfAny(key: string, list: readonly object[]): string {
  return list.length > 0 ? `,"${key}":${json(list)}` : '';
}

/** The keys up to `violations` are always there. The others come when they have a value. */
function entryOf({ file, line, template, kind, namespace, name }: ReportedObject, result: Result) {
  const { verdict, violations, warnings, changes, help, reason, was } = result;
  return {
    file: file ?? null,
    line: violations[0]?.line ?? line ?? null,
    kind,
    namespace: namespace ?? null,
    name,
    function: result.function,
    policy: result.origin?.name,
    verdict,
    violations: violations.map(({ field, message }) => ({ field, message })),
    warnings,
    changes,
    help,
    reason,
    unjudged: result.unanswered && true,
    was,
    template,
  };
}
