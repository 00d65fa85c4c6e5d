// A default that suited a Pod can contradict what a later mutator or update brings. It is then taken
// back, so that the Pod ends as a new one would. What its author stated is never taken back.
import type { Container } from 'kubernetes-types/core/v1.js';
import {
  isManagedWorkload,
  isMirrorPod,
  jsonEqual,
  type KubernetesObject,
  type MutateContext,
  type PodView,
  podIn,
  podOf,
} from '../../shared/index.ts';
import { hasController } from '../../shared/pods/ownership.ts';
import { isNoCopier, statedPart } from '../../shared/pods/stated.ts';
import {
  appliesTo,
  type Holder,
  NON_ROOT,
  read,
  SETTINGS,
  type Setting,
  write,
} from './settings.ts';

type Context = MutateContext<KubernetesObject, unknown>;

/** A container by its name, or the Pod as a whole. */
type Place = string | symbol;
const WHOLE_POD = Symbol('the Pod');

/** One version of a Pod, to ask about a setting at a place. */
interface Version {
  readonly holders: Map<Place, Holder>;
  has(place: Place, setting: Setting): boolean;
  contradicts(place: Place, setting: Setting): boolean;
}

export function withdrawContradicted(context: Context): void {
  const { object, oldObject, request } = context;
  const isFrozen = oldObject !== undefined && ['Pod', 'Job'].includes(object.kind);
  if (isFrozen || request.subResource || isManagedWorkload(context) || isMirrorPod(object)) return;
  const pod = podIn(context);
  if (!pod) return;
  const current = versionOf(pod);
  const contradicted = SETTINGS.flatMap((setting) =>
    [...current.holders]
      .filter(([place]) => current.contradicts(place, setting))
      .map(([place, holder]) => ({ place, holder, setting })),
  );
  if (contradicted.length === 0) return;
  const isDefault = defaultsIn(context, pod);
  const stale = contradicted.filter(({ place, setting }) => isDefault(place, setting));
  for (const { holder, setting } of stale) write(holder, setting, undefined);
}

/** Tells a default from a choice of the author's, by the best evidence that the request holds. */
function defaultsIn(context: Context, pod: PodView): (place: Place, setting: Setting) => boolean {
  const { object, oldObject, workloadKinds } = context;
  const versions = [statedPart(object), statedPart(object, isNoCopier), oldObject];
  const [stated, chosen, stored] = versions.map((each) => {
    const view = each && podIn({ object: each, workloadKinds });
    return view && versionOf(view);
  });
  // A custom kind's schema seldom keys its containers, and then the record holds them as one value.
  const recordsContainers = podOf(object) !== undefined;
  const fromTemplate = isFromTemplate(object);
  const byRecord = (record: Version, place: Place, setting: Setting) =>
    // A container that another mutator brought has that mutator's choices.
    record.holders.has(place) &&
    // A controller states all that its template holds, defaults included.
    (fromTemplate ? !record.contradicts(place, setting) : !chosen?.has(place, setting));
  const withoutRecord = (place: Place, setting: Setting) =>
    setting === NON_ROOT
      ? place === WHOLE_POD && (stored !== undefined || hasLateRootContainer(pod))
      : stored !== undefined;
  return (place, setting) => {
    // An old contradiction stays, since mending it would restart the workload.
    if (stored && (!stored.has(place, setting) || stored.contradicts(place, setting))) return false;
    return stated && (place === WHOLE_POD || recordsContainers)
      ? byRecord(stated, place, setting)
      : withoutRecord(place, setting);
  };
}

/** Whether a running Pod's `runAsNonRoot` may be a default, and not its author's choice. */
export function mayHaveDefaultedNonRoot(object: KubernetesObject): boolean {
  const stated = podOf(statedPart(object));
  return isFromTemplate(object) || (stated !== undefined && !read(stated.spec, NON_ROOT));
}

function isFromTemplate(object: KubernetesObject): boolean {
  return object.kind === 'Pod' && hasController(object);
}

/** With no record, as offline: every container bears the defaults, but for those that need root. */
function hasLateRootContainer(pod: PodView): boolean {
  const bearsDefaults = (container: Container) =>
    SETTINGS.every((setting) =>
      jsonEqual(read(setting.inherited ? pod.spec : container, setting), setting.value),
    );
  const containers = pod.containers.map(({ container }) => container);
  return (
    containers.some(bearsDefaults) &&
    containers.every((each) => bearsDefaults(each) !== Boolean(NON_ROOT.obstacle(each, pod)))
  );
}

function versionOf(pod: PodView): Version {
  const containers = pod.containers.map(({ container }) => container);
  const byName = new Map<Place, Container>(containers.map((each) => [each.name, each]));
  const holders = new Map<Place, Holder>([[WHOLE_POD, pod.spec], ...byName]);
  const has = (place: Place, setting: Setting) =>
    jsonEqual(read(holders.get(place) ?? {}, setting), setting.value);
  return {
    holders,
    has,
    contradicts(place, setting) {
      if (!has(place, setting)) return false;
      const own = byName.get(place);
      const bound = own ? [own] : containers.filter((each) => read(each, setting) === undefined);
      return !appliesTo(pod, setting) || bound.some((each) => setting.obstacle(each, pod));
    },
  };
}
