import { identityOf, titleOf } from '../../shared/policy/label.ts';
import { type Result, VERDICTS } from '../../shared/simulator/result.ts';
import { counted, type ReportedObject, remarksWithChangesOf } from './format.ts';
import { keptIn } from './kept-in.ts';

/** Beyond those about the workload itself and its first object, which are all kept. */
const MAX_REMARKS = 10;
const MAX_NAMES = 5;
/** A workload's template and its Pods have the same fault under two paths. */
const TEMPLATE_PATH = /^spec\.(jobTemplate\.spec\.)?template\./;

/** One verdict of one policy, on a workload and what it owns, or on an object that has no owner. */
export interface Finding {
  readonly subject: Pick<ReportedObject, 'cluster' | 'namespace' | 'kind' | 'name'>;
  readonly result: Omit<Result, 'violations'>;
  /** A `skip` for want of an answer, or of knowing who created the object. */
  readonly isUnjudged: boolean;
  /** Whether the subject got the verdict, and not only what it owns. */
  isOnSubject: boolean;
  /** How many of the subject's objects got it, by kind. */
  readonly owned: Map<string, number>;
  /** Of the first of those. */
  readonly names: string[];
  readonly remarks: Set<string>;
  omittedRemarks: number;
}

/** Results, gathered by workload. Its size follows the number of workloads, not that of Pods. */
export class Findings {
  readonly #byKey = new Map<string, Finding>();

  add(object: ReportedObject, whole: Result): void {
    const { cluster, namespace, workload } = object;
    const { kind, name } = workload ?? object;
    const { violations, warnings, changes, ...result } = whole;
    const isUnjudged = result.verdict === 'skip' && Boolean(result.unanswered ?? violations.length);
    const outcome = [identityOf(result), result.verdict, result.was, isUnjudged];
    const key = JSON.stringify([cluster, namespace, kind, name, outcome]);
    const finding = keptIn(
      this.#byKey,
      key,
      (): Finding => ({
        subject: { cluster, namespace, kind, name },
        result,
        isUnjudged,
        isOnSubject: false,
        owned: new Map(),
        names: [],
        remarks: new Set(),
        omittedRemarks: 0,
      }),
    );
    const keepsAll = !workload || finding.owned.size === 0;
    if (workload) {
      finding.owned.set(object.kind, (finding.owned.get(object.kind) ?? 0) + 1);
      if (finding.names.length < MAX_NAMES) finding.names.push(object.name);
    } else finding.isOnSubject = true;
    for (const { text } of remarksWithChangesOf(whole)) addRemark(finding, text, keepsAll);
  }

  /** By cluster, namespace and workload, and for each the gravest first. */
  sorted(): Finding[] {
    const ranked = [...this.#byKey.values()].map((finding) => {
      const { cluster, namespace, name, kind } = finding.subject;
      const gravity = VERDICTS.indexOf(finding.result.verdict);
      const rank = [cluster, namespace, name, kind, gravity, titleOf(finding.result)].join('\0');
      return { finding, rank };
    });
    return ranked.sort((a, b) => (a.rank < b.rank ? -1 : 1)).map(({ finding }) => finding);
  }
}

function addRemark(finding: Finding, text: string, always: boolean): void {
  const { remarks } = finding;
  if (always || remarks.has(text) || remarks.size < MAX_REMARKS) remarks.add(text);
  else finding.omittedRemarks++;
}

/** Of a fault in both the template and its Pods, only the template's path, which is the one to edit. */
export function remarksOfFinding({ remarks, omittedRemarks, owned }: Finding): string[] {
  const inTemplate = [...remarks].filter((text) => owned.size > 0 && TEMPLATE_PATH.test(text));
  const echoes = new Set(inTemplate.map((text) => text.replace(TEMPLATE_PATH, '')));
  const rest = omittedRemarks > 0 ? [`and ${omittedRemarks} more, which --output json lists`] : [];
  return [...[...remarks].filter((text) => !echoes.has(text)), ...rest];
}

/** Such as `itself and 50 Pods`. Nothing, where only the subject got the verdict. */
export function describeMembers({ isOnSubject, owned }: Finding): string {
  const parts = [...owned].map(([kind, count]) => counted(count, kind));
  return [...(isOnSubject && parts.length > 0 ? ['itself'] : []), ...parts].join(' and ');
}
