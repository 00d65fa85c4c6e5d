import { ownValue } from '../../../json/values.ts';
import type { Change } from '../../../policy/change.ts';
import { requestFor } from '../../../review/request-for.ts';
import { listMade, place, put, remove, triggerMarkOn } from './downstream.ts';
import { findTriggers, focusOf } from './find-triggers.ts';
import type { Generator } from './generator.ts';
import { digestOf, isMadeBy, keyOf, RULE_LABEL, TRIGGER_LABEL, triggerMarkOf } from './marks.ts';
import { describeFailure, forEachInTime, type Pass } from './pass.ts';
import { readerFor } from './reader.ts';
import { openRecord, type RuleRecord } from './record.ts';
import { covers } from './served.ts';
import { type Due, dueOf, type Trigger } from './triggers.ts';
import type { Wanted } from './write.ts';

/** Brings one generator's objects up to date, and says whether it got to the end in time. */
export async function reconcile(pass: Pass, generator: Generator, isLate: () => boolean) {
  const focus = focusOf(pass.changes, generator);
  if (focus?.length === 0) return true;
  const record = await openRecord(pass.cluster, generator, pass.maker);
  let sweep = new Sweep(pass, generator, record, isLate);
  const named = record.owesExisting ? undefined : focus;
  let isWhole = !named;
  let isFinished = false;
  try {
    isFinished = await sweep.run(named);
    // Another trigger may want what one of these no longer does.
    if (named && isFinished && sweep.leftovers().length > 0) {
      [sweep, isWhole, isFinished] = [new Sweep(pass, generator, record, isLate), true, false];
      isFinished = await sweep.run();
    }
  } finally {
    await record.save(isWhole && isFinished ? sweep.seen : undefined);
  }
  if (!isWhole || !isFinished) return isFinished;
  return forEachInTime(sweep.leftovers(), isLate, (made) => remove(pass, generator, made));
}

/** One walk over a generator's triggers. */
class Sweep {
  /** The UIDs of the triggers. */
  readonly seen = new Set<string>();
  private made = new Map<string, Wanted>();
  private readonly wanted = new Set<string>();
  /** The marks of the triggers that have objects, and of those whose objects stay as they are. */
  private readonly served = new Set<string | undefined>();
  private readonly kept = new Set<string | undefined>();
  /** The UIDs of objects that their own rule has read. It may be asking whether they exist. */
  private readonly consulted = new Set<string | undefined>();
  /** Objects that were made for one trigger and are wanted by another, which may inherit them. */
  private readonly claimed = new Map<string, () => Promise<void>>();

  private readonly pass: Pass;
  private readonly generator: Generator;
  private readonly record: RuleRecord;
  private readonly isLate: () => boolean;

  constructor(pass: Pass, generator: Generator, record: RuleRecord, isLate: () => boolean) {
    this.pass = pass;
    this.generator = generator;
    this.record = record;
    this.isLate = isLate;
  }

  async run(named?: readonly Change[]): Promise<boolean> {
    if (!named) await this.findMade();
    for await (const page of findTriggers(this.pass, this.generator, named)) {
      if (named && page.length > 0) await this.findMade(page);
      if (!(await forEachInTime(page, this.isLate, (one) => this.visit(one)))) return false;
    }
    if (named) return true;
    const heirs = this.unwanted().flatMap(([key]) => this.claimed.get(key) ?? []);
    return forEachInTime(heirs, this.isLate, (inherit) => inherit());
  }

  leftovers(): Wanted[] {
    return this.unwanted().flatMap(([key, made]) => (this.claimed.has(key) ? [] : made));
  }

  private unwanted() {
    return [...this.made].filter(
      ([key, made]) =>
        !this.wanted.has(key) &&
        !this.kept.has(triggerMarkOn(made)) &&
        !this.consulted.has(made.object.metadata.uid),
    );
  }

  private async findMade(triggers?: readonly Trigger[]): Promise<void> {
    if (!this.generator.synchronize) return;
    const marks = triggers?.map(({ object }) => triggerMarkOf(object));
    const rule = `${RULE_LABEL}=${digestOf(this.generator.id)}`;
    const selector = marks ? `${rule},${TRIGGER_LABEL} in (${marks})` : rule;
    for (const [key, made] of await listMade(this.pass, this.generator, selector)) {
      this.made.set(key, made);
      this.served.add(triggerMarkOn(made));
    }
  }

  private async visit(trigger: Trigger): Promise<void> {
    const { pass, generator, record } = this;
    const { object } = trigger;
    const uid = object.metadata.uid ?? '';
    const mark = triggerMarkOf(object);
    this.seen.add(uid);
    // A rule whose objects are its own triggers would never stop. Anyone can write the marks, so
    // they count only on a kind that the job makes.
    const isOwn =
      pass.makes.some(({ resource }) => covers(resource, trigger.resource)) &&
      isMadeBy(object, pass.maker, generator.followsGenerated ? generator : undefined);
    const isSpared = isOwn || object.metadata.deletionTimestamp || pass.isExempt(object);
    const due = isSpared ? undefined : dueOf(trigger, generator, record, this.served.has(mark));
    if (!due) return void this.kept.add(mark);
    if (!due.evident) record.owed.add(uid);
    await this.attempt(trigger, async () => {
      const count = await this.fire(trigger, due);
      if (count === undefined) this.kept.add(mark);
      if (!generator.synchronize || !count) record.owed.delete(uid);
      if (!generator.synchronize && count) record.done.set(uid, due.writtenAt);
    });
  }

  /** How many objects the trigger should have. One that is refused does not hold up the others. */
  private async fire(trigger: Trigger, { operation }: Due): Promise<number | undefined> {
    const { pass, generator } = this;
    const { object, resource } = trigger;
    const request = requestFor(object, {
      operation,
      resources: [resource],
      subResource: resource.subresource,
      user: { username: '', groups: [] },
    });
    const mark = triggerMarkOf(object);
    const reader = readerFor(pass.cluster, generator, ({ metadata }) => {
      if (ownValue(metadata?.labels, TRIGGER_LABEL) === mark) this.consulted.add(metadata.uid);
    });
    const objects = await generator.generate(request, reader);
    const failures: unknown[] = [];
    for (const generated of objects ?? []) {
      await place(pass, generator, generated, object)
        .then((wanted) => this.provide(wanted, trigger))
        .catch((error: unknown) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
    return objects?.length;
  }

  private async provide(wanted: Wanted, trigger: Trigger): Promise<void> {
    const key = keyOf(wanted.object);
    const listed = this.made.get(key);
    const write = () => put(this.pass, this.generator, wanted, listed);
    if (listed && triggerMarkOn(listed) !== triggerMarkOn(wanted)) {
      this.claimed.set(key, () => this.attempt(trigger, write));
    } else if (!this.wanted.has(key)) {
      this.wanted.add(key);
      await write();
    }
  }

  private async attempt({ object }: Trigger, work: () => Promise<void>): Promise<void> {
    await work().catch((error: unknown) => {
      this.kept.add(triggerMarkOf(object));
      const reason = describeFailure(error, this.generator);
      this.pass.log('not generated', { rule: this.generator.id, trigger: keyOf(object), reason });
    });
  }
}
