import type { KubernetesObject } from '../kubernetes/resource.ts';
import type { Budget, Program } from './model/program.ts';
import { describeObject, type Stores } from './model/store.ts';
import { runTrial, type Trial } from './trial.ts';

type Objects = readonly KubernetesObject[];
type Fails = (objects: Objects) => Promise<boolean>;

/** What is known before the search. */
interface Leads {
  /** The failed trial of the whole state. */
  readonly trial: Trial;
  /** Where dropping either of two objects would do, the one of these kinds is blamed. */
  readonly suspectKinds: readonly string[];
}

/**
 * The stored objects that keep a failing state from loading; none if no removal repairs it.
 * A controller would remember what it had rejected. A stateless function has to search.
 */
export async function findRejected(
  program: Program,
  stores: Stores,
  budget: Budget,
  leads: Leads,
): Promise<Objects> {
  const blamed = [...new Set(leads.trial.blamed)];
  const rest = without(stores, blamed);
  // A template can blame an object that it made up, and removing that changes nothing.
  if (countOf(rest) === countOf(stores)) return bisect(program, stores, budget, leads);
  const trial = await runTrial(program, rest, budget);
  if (trial.loads) return blamed;
  const further = await findRejected(program, rest, budget, { ...leads, trial });
  return further.length > 0 ? [...blamed, ...further] : [];
}

function countOf(stores: Stores): number {
  return Object.values(stores).reduce((sum, { objects }) => sum + objects.length, 0);
}

async function bisect(
  program: Program,
  stores: Stores,
  budget: Budget,
  { trial: { fetchedFor }, suspectKinds }: Leads,
): Promise<Objects> {
  const lists = Object.values(stores).map(({ objects }) => objects);
  const isSuspect = (list: Objects) => Number(suspectKinds.includes(list[0]?.kind ?? ''));
  // First the objects whose text can change unreviewed. Then one store at a time, so that an object
  // keeps what it refers to. Failing that, all as one.
  const groups = [
    fetchedFor,
    ...lists.toSorted((a, b) => isSuspect(b) - isSuspect(a)),
    lists.flat(),
  ];
  for (const group of groups.filter(({ length }) => length > 0)) {
    const fails: Fails = async (kept) => {
      const trial = await runTrial(program, without(stores, minus(group, kept)), budget);
      return !trial.loads;
    };
    if (await fails([])) continue;
    let kept: Objects = group.toSorted(oldestFirst);
    do kept = minus(kept, await search([], kept, fails));
    while (kept.length > 0 && (await fails(kept)));
    return minus(group, kept);
  }
  return [];
}

/**
 * Given that `context` loads, and does not with `suspects`. Each half is tried apart from the
 * other, so finding one object costs about as much as two full trials, whatever their number.
 */
async function search(context: Objects, suspects: Objects, fails: Fails): Promise<Objects> {
  if (suspects.length <= 1) return suspects;
  const middle = Math.ceil(suspects.length / 2);
  const [older, newer] = [suspects.slice(0, middle), suspects.slice(middle)];
  const found: KubernetesObject[] = [];
  for (const half of [older, newer]) {
    if (await fails([...context, ...half])) found.push(...(await search(context, half, fails)));
  }
  // Two objects conflict, and the newer one gives way.
  return found.length > 0 ? found : search([...context, ...older], newer, fails);
}

export function without(stores: Stores, removed: Objects): Stores {
  const gone = new Set(removed.map(identify));
  const kinds = new Set(removed.map(({ kind }) => kind));
  return Object.fromEntries(
    Object.entries(stores).map(([name, store]) => {
      if (!kinds.has(store.objects[0]?.kind ?? '')) return [name, store];
      return [name, store.holding(store.objects.filter((object) => !gone.has(identify(object))))];
    }),
  );
}

export function describeObjects(objects: Objects): string {
  const names = [...new Set(objects.map(describeObject))];
  const more = names.length > 3 ? ` and ${names.length - 3} more` : '';
  return `${names.slice(0, 3).join(', ')}${more}`;
}

const identify = (object: KubernetesObject) => `${object.apiVersion} ${describeObject(object)}`;

function minus(objects: Objects, removed: Objects): Objects {
  const gone = new Set(removed);
  return objects.filter((object) => !gone.has(object));
}

function oldestFirst(left: KubernetesObject, right: KubernetesObject): number {
  const age = ({ metadata }: KubernetesObject) => Date.parse(metadata.creationTimestamp ?? '') || 0;
  return age(left) - age(right);
}
