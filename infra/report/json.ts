import type { Result } from '../../shared/simulator/result.ts';
import { json, jsonItems } from './escape.ts';
import type { Format, Heading, ReportedObject, Summary } from './format.ts';
import { standingsOf } from './standings.ts';

export function jsonFormat(heading: Heading): Format {
  const items = jsonItems();
  return {
    start: '{"results":[',
    add: (object) => items(object.results.map((result) => entryOf(object, result))),
    end: (summary) =>
      `\n]${listIfAny('problems', summary.problems)}${listIfAny('passedOver', summary.passedOver)}${keysOfAudit(summary, heading)}}\n`,
  };
}

function keysOfAudit(summary: Summary, heading: Heading): string {
  if (!heading.scope) return '';
  const clusters = standingsOf(summary, heading).map(({ name, state, tally }) => ({
    name,
    state,
    objects: tally.objects,
  }));
  return `,"time":${json(heading.scope.time)},"clusters":${json(clusters)}`;
}

function listIfAny(key: string, list: readonly object[]): string {
  return list.length > 0 ? `,"${key}":${json(list)}` : '';
}

/** The keys up to `violations` are always there. The others come when they have a value. */
function entryOf(object: ReportedObject, result: Result) {
  const { file, line, template, kind, namespace, name, cluster, workload } = object;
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
    cluster,
    workload,
  };
}
