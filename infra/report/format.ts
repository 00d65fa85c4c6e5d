import { describeViolation } from '../../shared/policy/decision.ts';
import type { Position, Result } from '../../shared/simulator/result.ts';
import type { Tally } from '../../shared/simulator/tally.ts';
import type { Problem } from '../problems.ts';

/** One object with its verdicts. An object from a cluster has no file. */
export interface ReportedObject {
  readonly file?: string;
  readonly line?: number;
  readonly template?: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly results: readonly Result[];
}

/** What a run yields, one at a time, so that nothing has to be kept. */
export type ReportEntry = ReportedObject | Problem;

export interface Heading {
  readonly command: 'check' | 'audit';
  /** The config and cluster that were judged by, in words. */
  readonly subject: string;
  /** Only flipped verdicts are listed. */
  readonly compares: boolean;
  /** Also list what passes. */
  readonly verbose: boolean;
  readonly warnings: readonly string[];
}

export interface Summary {
  readonly tally: Tally;
  readonly problems: readonly Problem[];
}

/** A format gives its text in parts, so that a report of any length needs no memory. */
export interface Format {
  readonly start: string;
  add(object: ReportedObject): string;
  end(summary: Summary): string;
}

/** One line of a report about a result. */
export interface Remark extends Partial<Position> {
  readonly text: string;
}

export function remarksOf({ violations, warnings = [], reason }: Result): Remark[] {
  return [
    ...(reason ? [{ text: reason }] : []),
    ...violations.map((found) => ({ ...found, text: describeViolation(found) })),
    ...warnings.map((text) => ({ text })),
  ];
}

export function describeObject({ kind, namespace, name }: ReportedObject): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

export function describeVerdict({ verdict, was }: Result): string {
  return was ? `${was} → ${verdict}` : verdict;
}

/** Such as `3 objects: 1 deny, 0 warn, 0 skip, 5 pass`. */
export function describeTotals({ objects, total }: Tally, { compares }: Heading): string {
  const counts = `${total.deny} deny, ${total.warn} warn, ${total.skip} skip, ${total.pass} pass`;
  const subject = `${objects} ${objects === 1 ? 'object' : 'objects'}`;
  return `${subject}${compares ? ', with verdicts that would flip to' : ''}: ${counts}`;
}
