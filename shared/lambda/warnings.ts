import { countOf, shortened } from '../policy/bounds.ts';
import { type Decision, shownWarnings } from '../policy/decision.ts';
import { type AdmissionRequest, nameOf } from '../review/request.ts';

// The API server silently drops warnings past 4,096 characters, counted over all of a request's
// webhooks. These leave room for three policies that have much to say.
const CHARACTERS_PER_POLICY = 1300;
const CHARACTERS_PER_REPLY = 3900;
const LONGEST_SUBJECT = 120;
const SHORTEST_CUT = 60;

export interface Warner extends Decision {
  readonly policy: string;
  /** From the policy's declaration. */
  readonly namesObjectInWarnings?: boolean;
}

/** Ours name their object, because kubectl shows the same text only once in a run. */
export function warningsOf(request: AdmissionRequest, decisions: readonly Warner[]): string[] {
  const speaking = decisions.filter((one) => shownWarnings(one.policy, one).length > 0);
  if (speaking.length === 0) return [];
  const room = Math.min(CHARACTERS_PER_POLICY, CHARACTERS_PER_REPLY / speaking.length);
  const warnings = speaking.flatMap((one) => fitted(one, subjectOf(request), Math.floor(room)));
  return [...new Set(warnings.flatMap(printableLines))];
}

function subjectOf(request: AdmissionRequest): string {
  const { kind, namespace } = request;
  const inNamespace = namespace && kind.kind !== 'Namespace' ? `${namespace}/` : '';
  return ` (${shortened(`${kind.kind} ${inNamespace}${nameOf(request)}`, LONGEST_SUBJECT)})`;
}

/** The first warnings that fit, or at least a part of the first, and then a count of the rest. */
function fitted(decision: Warner, subject: string, room: number): string[] {
  const { policy, verdict, violations, warnings, omittedWarnings = 0, failure } = decision;
  const shown = shownWarnings(policy, decision);
  const named =
    decision.namesObjectInWarnings || failure ? Infinity : shown.length - warnings.length;
  const counting = (count: number) => `${policy}: ${count} more warnings are not shown${subject}`;
  const uncounted = verdict === 'warn' ? countOf(violations) - violations.length : 0;
  const total = shown.length + uncounted + omittedWarnings;
  let left = room - counting(total).length;
  const longest = Math.max(SHORTEST_CUT, left - subject.length);
  const taken: string[] = [];
  for (const [at, warning] of shown.entries()) {
    const cut = shortened(warning, longest);
    const text = at < named ? cut.replace(/\r?\n|$/, (end) => `${subject}${end}`) : cut;
    left -= text.length;
    if (left < 0 && at > 0) break;
    taken.push(text);
  }
  return taken.length < total ? [...taken, counting(total - taken.length)] : taken;
}

/** Messages quote what users wrote, and end up in a terminal. */
export function printable(message: string): string {
  return message.replace(/[^\P{Cc}\n]/gu, ' ');
}

/** Kubernetes silently drops a warning that holds a newline or another control character. */
function printableLines(warning: string): string[] {
  return printable(warning)
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
}
