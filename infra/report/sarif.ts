import { isAbsolute, relative, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { titleOf } from '../../shared/policy/label.ts';
import type { Result } from '../../shared/simulator/result.ts';
import { STANDARD_INPUT } from '../problems.ts';
import { json, jsonItems, visible, visibleLines } from './escape.ts';
import {
  describeObject,
  describeVerdict,
  type Format,
  type Heading,
  placeOf,
  type ReportedObject,
  remarksOf,
  type Summary,
} from './format.ts';

type Place = Pick<ReportedObject, 'file' | 'line'>;

const SCHEMA =
  'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json';
const LEVELS = { deny: 'error', warn: 'warning', skip: 'note', pass: 'note' };

/** SARIF 2.1.0. Viewers make an alert of every result, so passes and exemptions are left out. */
export function sarifFormat(heading: Heading): Format {
  const items = jsonItems();
  const isAlert = ({ verdict, unanswered, was }: Result) =>
    Boolean(was ?? unanswered) || verdict === 'deny' || verdict === 'warn';
  return {
    start: `{"$schema":"${SCHEMA}","version":"2.1.0","runs":[{"results":[`,
    add: (reported) =>
      items(reported.results.filter(isAlert).flatMap((result) => alertsOf(reported, result))),
    end: (summary) => `\n],${json(restOfRun(summary, heading)).slice(1)}]}\n`,
  };
}

function alertsOf(reported: ReportedObject, result: Result) {
  const object = describeObject(reported);
  const subject = result.was ? `${object} (${describeVerdict(result)})` : object;
  const remarks = remarksOf(result);
  return (remarks.length > 0 ? remarks : [{ text: 'passes' }]).map(({ text, line }) => ({
    ruleId: titleOf(result),
    level: LEVELS[result.verdict],
    message: messageOf(`${subject}: ${text}`),
    locations: [
      {
        physicalLocation: physicalLocation(placeOf(reported, line)),
        logicalLocations: [{ fullyQualifiedName: visible(object), kind: 'resource' }],
      },
    ],
  }));
}

function restOfRun({ tally, problems, passedOver }: Summary, { warnings, scope }: Heading) {
  const rules = [...tally.byFunction.keys()].map((id) => ({
    id,
    shortDescription: { text: `The admission policy ${id}` },
  }));
  const invocation = {
    startTimeUtc: scope?.time,
    executionSuccessful: problems.length === 0,
    toolExecutionNotifications: [
      ...problems.map((problem) => notification('error', problem.message, problem)),
      ...passedOver.map((part) =>
        notification(part.unjudged ? 'warning' : 'note', `passed over: ${part.reason}`, part),
      ),
    ],
    toolConfigurationNotifications: warnings.map((text) => ({
      level: 'warning',
      message: messageOf(text),
    })),
  };
  const properties = scope && { clusters: scope.clusters.map(({ name }) => name) };
  return { tool: { driver: { name: 'gatehouse', rules } }, invocations: [invocation], properties };
}

function notification(level: string, text: string, place: Place) {
  const locations = place.file ? [{ physicalLocation: physicalLocation(place) }] : [];
  return { level, message: messageOf(text), locations };
}

/** Even in SARIF's plain text, `{0}` is a placeholder and `[text](target)` is a link. */
function messageOf(text: string) {
  const literal = visibleLines(text).replace(/[{}]/g, '$&$&');
  return { text: literal.includes('](') ? literal.replace(/[[\]\\]/g, '\\$&') : literal };
}

function physicalLocation({ file, line }: Place) {
  if (!file) return undefined;
  return { artifactLocation: { uri: uriOf(file) }, region: line ? { startLine: line } : undefined };
}

/** Code hosts match a relative URI with the files of the repository. */
function uriOf(file: string): string {
  if (file === STANDARD_INPUT) return 'stdin';
  const path = relative('.', file);
  const segments = path.split(sep);
  if (segments[0] === '..' || isAbsolute(path)) return pathToFileURL(file).href;
  return segments.map(encodeURIComponent).join('/');
}
