import { Unavailable } from '../errors/unavailable.ts';
import { jsonEqual } from '../json/values.ts';
import type { KubernetesObject } from '../kubernetes/resource.ts';
import type { ValidateContext } from '../policy/context.ts';
import { type Program, sameFiles } from './model/program.ts';
import { describeObject, isSameObject, type Stores } from './model/store.ts';
import { type Change, changeOf, letsObjectGo, overlay, watchesOn } from './overlay.ts';
import { describeObjects, findRejected, without } from './rejected.ts';
import { type Share, sharingIn } from './shared-work.ts';
import { runTrial, type Trial } from './trial.ts';
import { readSelection, readStores, type Watches } from './watch.ts';

type Context = ValidateContext<KubernetesObject, unknown>;

/** A program, and the objects that its configuration is made from. */
export interface DryRun extends Program {
  readonly watches: Watches;
  /**
   * Any text that changes when the program or the watches do. With it, `audit` renders the cluster
   * once, and not once for each object.
   */
  readonly revision?: string;
}

interface States {
  readonly change: Change;
  readonly base: Stores;
  readonly proposed: Stores;
  readonly share: Share;
}

/** `trial` decides, unless the change is `excused`. `note` becomes a warning. */
interface Outcome {
  readonly trial: Trial;
  readonly excused?: boolean;
  readonly note?: string;
}

const BROKEN = 'the configuration was already invalid';

/** Denies the request if, with it, the program could not load its configuration. */
export async function admitChange(context: Context, dryRun: DryRun): Promise<void> {
  if (!requireName(context)) return;
  const { cluster, warn, log } = context;
  const { watches } = dryRun;
  const start = performance.now();
  const change = changeOf(context);
  const share = await sharingIn(cluster, dryRun.revision);
  const selects = await share('selection', () => readSelection(cluster, watches));
  const concerned = watchesOn(watches, change.subject).some(([, watch]) =>
    [change.before, change.after].some((object) => object && selects(watch)(object)),
  );
  if (!concerned) return context.skip('no store selects the object');
  const base = await share('stores', () => readStores(cluster, watches, selects));
  const read = performance.now();
  const isStored = cluster.once && (await changesNothing(change, base, share));
  const proposed = isStored ? base : overlay(base, change, { watches, selects });
  const timings = { readMs: read - start, overlayMs: performance.now() - read };
  const attempt = () => runTrial(dryRun, proposed, context);
  const first = await (isStored ? share('trial', attempt) : attempt());
  const { trial, excused, note }: Outcome = first.loads
    ? { trial: first }
    : await weighAgainstBase(dryRun, { change, base, proposed, share }, first, context);

  if (!excused) refuseUnlessItLoads(trial, context);
  if (note) warn(note);
  for (const message of [...trial.warningsAbout(change.subject), ...trial.warnings()])
    warn(message);
  log('dry run', inTenths({ ...timings, ...first.timings }));
}

function refuseUnlessItLoads(trial: Trial, { deny }: Context): void {
  if (trial.outage) throw new Unavailable(trial.outage);
  for (const problem of trial.problems()) deny('', problem);
}

export function requireName({ name, deny }: Context): boolean {
  if (!name) deny('metadata.name', 'is empty; set it, or set metadata.generateName');
  return Boolean(name);
}

/** An audit presents each stored object as a new one. */
async function changesNothing({ after }: Change, base: Stores, share: Share): Promise<boolean> {
  if (!after?.metadata.uid) return false;
  const byUid = await share('uids', async () => {
    const stored = Object.values(base).flatMap(({ objects }) => objects);
    return new Map(stored.map((object) => [object.metadata.uid, object]));
  });
  return jsonEqual(byUid.get(after.metadata.uid), after);
}

/** The proposed state fails. Is that this change's doing? */
async function weighAgainstBase(
  program: Program,
  { change, base, proposed, share }: States,
  trial: Trial,
  context: Context,
): Promise<Outcome> {
  const before = await share('trial', () => runTrial(program, base, context));
  if (before.loads) return { trial };
  if (trial.files && before.files && sameFiles(trial.files, before.files)) {
    return { trial, excused: true, note: `${BROKEN}, and this change leaves it as it is` };
  }
  const { kind } = change.subject;
  const rejected = await share(`rejected ${kind}`, () =>
    findRejected(program, base, context, { trial: before, suspectKinds: [kind] }),
  );
  const others = rejected.filter((object) => !isSameObject(object, change.subject));
  if (others.length === 0) {
    // The fault is in the templates or in this object. Either way its namespace must be able to go.
    const cause = rejected.length === 0 ? 'whatever the objects hold' : 'because of this object';
    return { trial, excused: letsObjectGo(change), note: `${BROKEN}, ${cause}` };
  }
  const state = before.outage ? 'the configuration cannot be rendered at present' : BROKEN;
  context.log(state, { rejected: others.map(describeObject) });
  const culprits = describeFor(change.subject, others);
  const attempt = () => runTrial(program, without(proposed, others), context);
  const isCommon = proposed === base && others.length === rejected.length;
  return {
    trial: await (isCommon ? share(`repaired ${kind}`, attempt) : attempt()),
    excused: others.length < rejected.length && letsObjectGo(change),
    note: `${state} because of ${culprits}, which this check left out`,
  };
}

/** The requester may have no right to know what is in other namespaces. */
function describeFor(subject: KubernetesObject, objects: readonly KubernetesObject[]): string {
  const near = objects.filter(({ metadata }) => metadata.namespace === subject.metadata.namespace);
  const far = objects.length - near.length;
  const elsewhere = far === 1 ? 'an object in another namespace' : `${far} objects elsewhere`;
  return [describeObjects(near), far > 0 && elsewhere].filter(Boolean).join(' and ');
}

function inTenths(timings: Record<string, number>) {
  return Object.fromEntries(Object.entries(timings).map(([key, ms]) => [key, +ms.toFixed(1)]));
}
