import { describeViolation } from '../../shared/policy/decision.ts';
import type { Position, Result } from '../../shared/simulator/result.ts';
import type { Tally } from '../../shared/simulator/tally.ts';
import { describeProblem, type Problem, STANDARD_INPUT } from '../problems.ts';

/** The controller that a Pod, a ReplicaSet or a Job comes from. It is in the same namespace. */
export interface Workload {
  readonly kind: string;
  readonly name: string;
}

/** One object with its verdicts. An object from a cluster has no file. */
export interface ReportedObject {
  readonly file?: string;
  readonly line?: number;
  readonly template?: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  /** Only in an audit of several clusters. */
  readonly cluster?: string;
  /** Of an object from a cluster. */
  readonly stored?: { readonly apiVersion: string; readonly uid?: string };
  readonly workload?: Workload;
  readonly results: readonly Result[];
  /** Of the policies that could not judge it, also where a comparison leaves them out of `results`. */
  readonly unjudged?: readonly Result[];
}

/** A part of the input that no policy was shown. */
export interface PassedOver {
  readonly file?: string;
  readonly line?: number;
  readonly reason: string;
  /** It may hold manifests, or was meant to. */
  readonly unjudged?: boolean;
  /** The user asked for it to be left out. */
  readonly excluded?: boolean;
}

/** What a run yields, one at a time, so that nothing has to be kept. */
export type ReportEntry = ReportedObject | Problem | PassedOver;

/** What an audit set out to read, and when. */
export interface AuditScope {
  readonly deployment: string;
  readonly time: Date;
  /** In the config's order, each with the titles of the policies that are on there. */
  readonly clusters: readonly { readonly name: string; readonly policies: readonly string[] }[];
}

export interface Heading {
  readonly command: 'check' | 'audit';
  /** The config and cluster that were judged by, in words. */
  readonly subject: string;
  /** Only flipped verdicts are listed. */
  readonly compares: boolean;
  /** Also list what passes. */
  readonly verbose: boolean;
  readonly warnings: readonly string[];
  readonly scope?: AuditScope;
}

export interface Summary {
  readonly tally: Tally;
  /** By the objects' `cluster`. */
  readonly byCluster: ReadonlyMap<string | undefined, Tally>;
  readonly problems: readonly Problem[];
  readonly passedOver: readonly PassedOver[];
  /** How many objects some policy could not judge, and how many parts of the input none saw. */
  readonly unjudged: { readonly objects: number; readonly parts: number };
  /** How many objects have no result. */
  readonly unconcerned: number;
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

export function remarksWithChangesOf(result: Result): Remark[] {
  const changes = (result.changes ?? []).map((change) => ({ text: `changes it: ${change}` }));
  return [...remarksOf(result), ...changes];
}

export function describeObject(object: Omit<ReportedObject, 'results'>): string {
  const { kind, namespace, name, cluster } = object;
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}${cluster ? ` in ${cluster}` : ''}`;
}

export function describeVerdict({ verdict, was }: Pick<Result, 'verdict' | 'was'>): string {
  return was ? `${was} → ${verdict}` : verdict;
}

/** Such as `3 objects: 1 deny, 0 warn, 0 skip, 5 pass`. */
export function describeTotals({ objects, total }: Tally, { compares }: Heading): string {
  const counts = `${total.deny} deny, ${total.warn} warn, ${total.skip} skip, ${total.pass} pass`;
  const subject = counted(objects, 'object');
  return `${subject}${compares ? ', with verdicts that would flip to' : ''}: ${counts}`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Such as `2 objects and 1 part of the input could not be judged in full`. */
export function describeUnjudged({ unjudged: { objects, parts } }: Summary): string | undefined {
  const subjects = [
    ...(objects > 0 ? [counted(objects, 'object')] : []),
    ...(parts > 0 ? [`${counted(parts, 'part')} of the input`] : []),
  ];
  return subjects.length > 0 ? `${subjects.join(' and ')} could not be judged in full` : undefined;
}

/** What keeps the totals from being the whole story, the gravest first. */
export function caveatOf(summary: Summary, { compares }: Heading): string | undefined {
  const { problems, unconcerned } = summary;
  if (problems.length > 0) return 'some input could not be judged';
  const hasUnconcerned = unconcerned > 0 && !compares;
  return (
    describeUnjudged(summary) ??
    (hasUnconcerned ? `no policy applies to ${counted(unconcerned, 'object')}` : undefined)
  );
}

export function describePassedOver({ file, line, reason }: PassedOver): string {
  return describeProblem({ file, line, message: `passed over: ${reason}` });
}

/** The file that a viewer can open. The lines of helm's output are not those of its template. */
export function placeOf({ file, line, template }: ReportedObject, at = line) {
  return file === STANDARD_INPUT && template ? { file: template, line: 1 } : { file, line: at };
}
