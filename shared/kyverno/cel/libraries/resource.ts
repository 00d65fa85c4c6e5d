// `resource.Get`, `List` and `Post`: what an expression may ask of the cluster.
import {
  fail,
  type Library,
  method,
  OpaqueType,
  type Run,
  toJson,
  type Value,
} from '../../../cel/index.ts';
import { isPathSegment } from '../../../cluster/api.ts';
import type { ClusterReader } from '../../../cluster/client.ts';
import { isRecord } from '../../../json/values.ts';
import { isLabelValue, isQualifiedName } from '../../../kubernetes/names.ts';
import { type KubernetesObject, kindOf, type Resource } from '../../../kubernetes/resource.ts';
import { builtInResources } from '../../../simulator/kinds.ts';
import { reviewAccess } from './access-review.ts';
import { spellingsOf } from './spellings.ts';

export interface Reader {
  readonly cluster: ClusterReader;
  /** Of a namespaced policy, which reads nothing outside it. */
  readonly namespace?: string;
  /** Is told what each read found. */
  onRead(resource: Resource, found: readonly KubernetesObject[], name?: string): void;
}

/** It has a plural or a kind. */
export interface ResourceType {
  readonly apiVersion: string;
  readonly plural?: string;
  readonly kind?: string;
}

export const READER = new OpaqueType<Reader>('kyverno.resource');
const GVR = new OpaqueType<ResourceType>('kyverno.resource.GVR');

/** The arguments after the type. A namespaced policy may leave the namespace out. */
export function placeIn<T>(
  verb: 'get' | 'list',
  rest: readonly T[],
): Partial<Record<'namespace' | 'name' | 'labels', T>> {
  const [first, second] = rest;
  if (verb === 'get')
    return rest.length === 1 ? { name: first } : { namespace: first, name: second };
  return isRecord(first) ? { labels: first } : { namespace: first, labels: second };
}

function textOf(value: Value | undefined, what: string): string {
  return typeof value === 'string' ? value : fail(`${what} must be a string`);
}

function typeIn([first, ...rest]: readonly Value[]): [ResourceType, Value[]] {
  if (GVR.holds(first)) return [first.value, rest];
  const apiVersion = textOf(first, 'the apiVersion');
  return [{ apiVersion, plural: textOf(rest[0], 'the resource') }, rest.slice(1)];
}

export async function served(cluster: ClusterReader, type: ResourceType): Promise<Resource> {
  const { group, version } = kindOf({ apiVersion: type.apiVersion, kind: '' });
  const fits = (one: Resource) =>
    one.group === group && (one.plural === type.plural || one.kind === type.kind);
  const found =
    builtInResources().find(fits) ?? (await cluster.discover(group, version)).find(fits);
  const name = type.plural ?? type.kind;
  return found
    ? { ...found, version }
    : fail(`the cluster does not serve ${name} in ${type.apiVersion}`);
}

/** `undefined` stands for all namespaces, or for none. */
function namespaceFor({ namespace: own }: Reader, resource: Resource, asked: string) {
  if (own === undefined) return asked || undefined;
  if (resource.scope === 'Cluster' || (asked || own) !== own) {
    fail(`a policy of the namespace ${own} can read nothing outside it`);
  }
  return own;
}

function get(reader: Reader, args: readonly Value[], run: Run): Value {
  const [type, rest] = typeIn(args);
  const place = placeIn('get', rest);
  const asked = textOf(place.namespace ?? '', 'the namespace');
  const name = textOf(place.name, 'the name');
  return run.lookup(JSON.stringify(['get', type, asked, name]), async () => {
    const resource = await served(reader.cluster, type);
    const namespace = namespaceFor(reader, resource, asked);
    const canExist = namespace !== undefined || resource.scope === 'Cluster';
    const found = canExist ? await reader.cluster.get(resource, { name, namespace }) : undefined;
    reader.onRead(resource, found ? [found] : [], name);
    return (
      (found as Value | undefined) ?? fail(`${resource.plural} ${JSON.stringify(name)} not found`)
    );
  });
}

function list(reader: Reader, args: readonly Value[], run: Run): Value {
  const [type, rest] = typeIn(args);
  const place = placeIn('list', rest);
  const asked = textOf(place.namespace ?? '', 'the namespace');
  const labelSelector = selectorOf(toJson(place.labels ?? {}, run));
  return run.lookup(JSON.stringify(['list', type, asked, labelSelector]), async () => {
    const resource = await served(reader.cluster, type);
    const namespace = namespaceFor(reader, resource, asked);
    const items = isPathSegment(namespace ?? 'all')
      ? await reader.cluster.list(resource, { namespace, labelSelector })
      : [];
    reader.onRead(resource, items);
    const kind = `${resource.kind}List`;
    return { apiVersion: type.apiVersion, kind, metadata: {}, items: items as object[] } as Value;
  });
}

/** Labels often come from the object, and must not be able to add terms. */
function selectorOf(labels: unknown): string | undefined {
  if (!isRecord(labels)) return fail('the labels must be a map');
  const terms = Object.entries(labels).map(([key, value]) =>
    isQualifiedName(key) && typeof value === 'string' && isLabelValue(value)
      ? `${key}=${value}`
      : fail(`${JSON.stringify(key)} and its value are not a valid label`),
  );
  return terms.join() || undefined;
}

function post(reader: Reader, args: readonly Value[], run: Run): Value {
  const [{ plural, kind }, rest] = typeIn(args);
  if (plural !== 'subjectaccessreviews' && kind !== 'SubjectAccessReview') {
    fail('only a SubjectAccessReview can be posted');
  }
  return reviewAccess(reader, toJson(rest.at(-1) ?? null, run), run);
}

/** The type is one argument or two, so the forms are told apart at run time. */
function forms(name: string, counts: readonly number[], call: typeof get): Library {
  return counts.flatMap((count) =>
    spellingsOf(
      method(name, [READER, ...Array<'dyn'>(count).fill('dyn')], 'dyn', ([reader, ...args], run) =>
        call(reader.value, args, run),
      ),
    ),
  );
}

export const resources: Library = [
  ...forms('Get', [2, 3, 4], get),
  ...forms('List', [1, 2, 3, 4], list),
  ...forms('Post', [2, 3, 4], post),
  ...spellingsOf(
    method('ToGVR', [READER, 'string', 'string'], GVR, ([, apiVersion, kind]) =>
      GVR.of({ apiVersion, kind }),
    ),
  ),
];
