import { createHash } from 'node:crypto';
import type { UnknownObject } from '../../../shared/index.ts';
import { stringifyJson } from '../../../shared/json/codec.ts';
import { GROUP, INHERITED_LABEL, isHncKey } from '../api/keys.ts';
import type { Params } from '../api/params.ts';

/** Kubernetes counts each workload's own rollouts in these, and would undo a copied count. */
const COUNTERS = ['deployment.kubernetes.io/revision', 'deprecated.daemonset.template.generation'];

/** Everything but what the server and controllers keep for each object. */
export function contentOf(object: UnknownObject) {
  const { metadata: _metadata, status: _status, ...content } = object;
  return content;
}

export function copyOf(params: Params, source: UnknownObject, namespace: string): UnknownObject {
  const { name, labels, annotations, namespace: origin = '' } = source.metadata;
  return {
    ...contentOf(source),
    metadata: {
      name,
      namespace,
      labels: {
        ...passedOn(labels, params.unpropagatedLabels),
        [INHERITED_LABEL]: origin,
        'app.kubernetes.io/managed-by': GROUP,
      },
      annotations: withoutCounters(passedOn(annotations, params.unpropagatedAnnotations)),
    },
  };
}

/**
 * The same for a stored copy as for what `copyOf` gives, if it is up to date. The API server always
 * writes the content's keys in one order. Nothing if the object is too deep to be written out.
 */
export function digestOf(copy: UnknownObject): string | undefined {
  const { labels = {}, annotations } = copy.metadata;
  const parts = [contentOf(copy), labels, withoutCounters(annotations)].map((part) =>
    Object.entries(part).sort(([left], [right]) => (left < right ? -1 : 1)),
  );
  try {
    return createHash('sha256').update(stringifyJson(parts)).digest('base64');
  } catch {
    return undefined;
  }
}

function passedOn(entries: Record<string, string> | undefined, unpropagated: readonly string[]) {
  return Object.fromEntries(
    Object.entries(entries ?? {}).filter(([key]) => !isHncKey(key) && !unpropagated.includes(key)),
  );
}

function withoutCounters(annotations: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(annotations).filter(([key]) => !COUNTERS.includes(key)));
}
