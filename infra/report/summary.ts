import { titleOf } from '../../shared/policy/label.ts';
import { Tally } from '../../shared/simulator/tally.ts';
import type { Problem } from '../problems.ts';
import { BoundedList, clipped } from './bounds.ts';
import { describeObject, type PassedOver, type ReportedObject, type Summary } from './format.ts';
import { keptIn } from './kept-in.ts';

const MAX_IN_FILES = 1000;
/** An outage can give every object a problem of its own, which must not crowd out the files'. */
const MAX_WITHOUT_FILE = 100;

/** What a report ends with. Its size does not grow with the input's. */
export class RunningSummary {
  readonly #strict: boolean;
  readonly #tally = new Tally();
  readonly #inFiles = new BoundedList<Problem>(MAX_IN_FILES);
  readonly #byCluster = new Map<string | undefined, Tally>();
  /** By cluster, so that the problems of one cannot hide that another is down. */
  readonly #withoutFile = new Map<string | undefined, BoundedList<Problem>>();
  readonly #passedOver = new BoundedList<PassedOver>(MAX_IN_FILES);
  readonly #unjudged = { objects: 0, parts: 0 };
  #unconcerned = 0;

  /** With `strict`, whatever could not be judged is a problem. */
  constructor(strict: boolean) {
    this.#strict = strict;
  }

  addObject(object: ReportedObject): void {
    const { file, line, cluster, results, unjudged = [] } = object;
    this.#tally.add(results);
    keptIn(this.#byCluster, cluster, () => new Tally()).add(results);
    if (results.length === 0) this.#unconcerned++;
    if (unjudged.length > 0) this.#unjudged.objects++;
    if (!this.#strict) return;
    for (const { reason, violations, ...label } of unjudged) {
      const cause = reason ?? violations[0]?.message;
      const message = `${titleOf(label)} could not judge ${describeObject(object)}: ${cause}`;
      this.addProblem({ file, line, cluster, message });
    }
  }

  addProblem(problem: Problem): void {
    const list = problem.file
      ? this.#inFiles
      : keptIn(
          this.#withoutFile,
          problem.cluster,
          () => new BoundedList<Problem>(MAX_WITHOUT_FILE),
        );
    list.add({ ...problem, message: clipped(problem.message) });
  }

  addPassedOver(part: PassedOver): void {
    const { file, line, reason, unjudged } = part;
    this.#passedOver.add({ ...part, reason: clipped(reason) });
    if (unjudged) this.#unjudged.parts++;
    if (unjudged && this.#strict) this.addProblem({ file, line, message: `not judged: ${reason}` });
  }

  summary(): Summary {
    return {
      tally: this.#tally,
      byCluster: this.#byCluster,
      problems: [
        ...this.#inFiles.entries((count) => ({ message: `and ${count} more problems in files` })),
        ...[...this.#withoutFile].flatMap(([cluster, list]) =>
          list.entries((count) => ({
            cluster,
            message: `and ${count} more problems${cluster ? ` in ${cluster}` : ''}`,
          })),
        ),
      ],
      passedOver: this.#passedOver.entries((count) => ({ reason: `and ${count} more` })),
      unjudged: this.#unjudged,
      unconcerned: this.#unconcerned,
    };
  }
}
