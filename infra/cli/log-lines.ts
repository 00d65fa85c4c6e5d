import { describeViolation, type Violation } from '../../shared/policy/decision.ts';
import { parseLine } from '../operate/log-line.ts';
import { print } from './terminal.ts';

/** A review's log line for people to read. Any other line stays as it is. */
export function readableLine(line: string): string {
  const entry = parseLine(line);
  if (entry?.event !== 'review') return line;
  const subject = [entry.namespace, entry.name].filter(Boolean).join('/');
  const member = entry.bundle
    ? `${[entry.function, entry.policy].filter(Boolean).join('/')}: `
    : '';
  const summary = `${member}${entry.verdict} ${entry.cluster} ${entry.operation} ${entry.kind} ${subject} by ${entry.user} (${entry.durationMs} ms)`;
  const violations = (entry.violations ?? []) as Violation[];
  const details = [...violations.map(describeViolation), entry.reason, entry.error].filter(Boolean);
  // A name cannot start a line of its own, and so cannot pose as another review.
  return [summary, ...details].join('\n').replaceAll('\n', '\n    ');
}

/** Readable on a terminal, and the function's own JSON anywhere else. */
export function printLog(functionName: string, line: string): void {
  print(process.stdout.isTTY ? `${functionName}: ${readableLine(line)}` : line);
}
