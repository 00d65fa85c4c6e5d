import { isPathSegment, pathOf } from '../../shared/cluster/api.ts';
import type { ApiResponse, Transport } from '../../shared/cluster/transport.ts';
import { parseAtAnyDepth, stringifyJson } from '../../shared/json/codec.ts';
import { matchesSelector, parseLabelSelector } from '../../shared/kubernetes/label-selector.ts';
import type { KubernetesObject, Resource } from '../../shared/kubernetes/resource.ts';
import { followField } from '../../shared/policy/field-path.ts';

type Named = Pick<KubernetesObject, 'metadata'>;
type Collection = ReadonlyMap<string, KubernetesObject>;

/** The objects that are about to be applied, by the paths at which a cluster would serve them. */
export class InputObjects {
  readonly byPath = new Map<string, KubernetesObject>();
  readonly collections = new Map<string, Map<string, KubernetesObject>>();

  /** A later object of the same name replaces an earlier one, as it would in a cluster. */
  add(resource: Resource, object: KubernetesObject): void {
    const path = pathTo(resource, object);
    if (!path) return;
    this.byPath.set(path, object);
    const { namespace } = object.metadata;
    for (const list of [pathOf(resource), pathOf(resource, { namespace })]) {
      const members = this.collections.get(list) ?? new Map();
      this.collections.set(list, members.set(keyOf(object), object));
    }
  }
}

/** `undefined` for a name that no stored object can have. */
export function pathTo(resource: Resource, { metadata }: Named): string | undefined {
  const { namespace, name = '' } = metadata;
  const isStorable = [name, namespace ?? 'any'].every(isPathSegment);
  return isStorable ? pathOf(resource, { namespace, name }) : undefined;
}

const keyOf = ({ metadata }: Named) => `${metadata.namespace}/${metadata.name}`;

/** A list gives the input's pages first, and then the cluster's. An API server's tokens hold no colon. */
const OWN_TOKEN = 'input:';

/**
 * Reads see the input laid over the cluster. The object at the path `without` is the one being
 * judged: a webhook would find only what is stored in its place.
 */
export function overlaid(transport: Transport, input: InputObjects, without?: string): Transport {
  const hidden = without === undefined ? undefined : input.byPath.get(without);
  return async (call, signal) => {
    if (call.method !== 'GET') return transport(call, signal);
    const [path = '', search] = call.path.split('?');
    const object = input.byPath.get(path);
    if (object && object !== hidden) return found(object);
    const collection = input.collections.get(path);
    if (!collection) return transport(call, signal);

    const query = new URLSearchParams(search);
    const token = query.get('continue') ?? `${OWN_TOKEN}0`;
    if (token.startsWith(OWN_TOKEN)) {
      const selected = selectedIn(collection, query).filter((item) => item !== hidden);
      const page = pageOf(
        selected,
        Number(token.slice(OWN_TOKEN.length)),
        query,
        call.headers?.accept,
      );
      if (page.items.length > 0) return found(page);
      query.delete('continue');
    }
    const stored = await transport({ ...call, path: `${path}?${query}` }, signal);
    return withoutReplaced(stored, (item) => (collection.get(keyOf(item)) ?? hidden) !== hidden);
  };
}

function pageOf(all: KubernetesObject[], start: number, query: URLSearchParams, accept = '') {
  const page = all.slice(start, start + (Number(query.get('limit')) || Infinity));
  const isMetadataOnly = accept.includes('as=PartialObjectMetadata');
  return {
    metadata: { continue: `${OWN_TOKEN}${start + page.length}` },
    items: isMetadataOnly ? page.map(({ metadata }) => ({ metadata })) : page,
  };
}

function found(value: object): ApiResponse {
  return { status: 200, body: stringifyJson(value) };
}

function withoutReplaced(answer: ApiResponse, isReplaced: (item: Named) => boolean): ApiResponse {
  // The kind's CustomResourceDefinition comes with the input too.
  if (answer.status === 404) return found({ metadata: {}, items: [] });
  if (answer.status !== 200) return answer;
  const page = parseAtAnyDepth(answer.body) as { metadata: object; items: Named[] | null };
  const replaced = (page.items ?? []).map(isReplaced);
  if (!replaced.includes(true)) return answer;
  const kept = itemTexts(answer.body).filter((_, at) => !replaced[at]);
  return { ...answer, body: `{"metadata":${stringifyJson(page.metadata)},"items":[${kept}]}` };
}

/** They stay text, because a stored object may be nested too deeply to be written out again. */
function itemTexts(list: string): string[] {
  const texts: string[] = [];
  const open: number[] = [];
  for (const { 0: token, index } of list.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]/g)) {
    if (token === '{' || token === '[') open.push(index);
    if (token !== '}' && token !== ']') continue;
    const start = open.pop();
    const isItem = open.length === 2 && list[open[1] ?? 0] === '[';
    if (isItem) texts.push(list.slice(start, index + 1));
  }
  return texts;
}

/** The cluster is sent the same selectors, and refuses a field that it cannot select by. */
function selectedIn(collection: Collection, query: URLSearchParams): KubernetesObject[] {
  const labels = parseLabelSelector(query.get('labelSelector') ?? '');
  const terms = (query.get('fieldSelector') ?? '').matchAll(/([^,=!]+)(!=|==?)((?:\\.|[^,])*)/g);
  const fields = [...terms].map(([, field = '', operator, value = '']) => {
    const wanted = value.replace(/\\(.)/g, '$1');
    return (object: KubernetesObject) =>
      (String(followField(object, field).value ?? '') === wanted) === (operator !== '!=');
  });
  return [...collection.values()].filter(
    (object) =>
      matchesSelector(labels, object.metadata.labels) && fields.every((holds) => holds(object)),
  );
}
