// The labels by which the job knows its own objects. It touches no others.
import { createHash } from 'node:crypto';
import { ownValue } from '../../../json/values.ts';
import type { KubernetesObject, UnknownObject } from '../../../kubernetes/resource.ts';
import type { Place } from '../../../naming/place.ts';
import type { GeneratorPlan } from './generator.ts';

/** Also an annotation, so that an object is still known after its labels were removed. */
export const MAKER_LABEL = 'gatehouse.dev/generated-by';
export const RULE_LABEL = 'gatehouse.dev/generate-rule';
export const TRIGGER_LABEL = 'gatehouse.dev/generate-trigger';
export const GOES_WITH_RULE_LABEL = 'gatehouse.dev/goes-with-rule';
export const RULE_ANNOTATION = RULE_LABEL;
/** The object's own key. Whoever copies an object copies its marks, and this gives the copy away. */
const IDENTITY_ANNOTATION = 'gatehouse.dev/generated-as';
/** The labels and annotations that the rule gave, so that those it no longer gives can be removed. */
export const KEYS_ANNOTATION = 'gatehouse.dev/generated-keys';

const LONGEST_LABEL_VALUE = 63;

export function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 20);
}

export function makerOf(place: Place): string {
  const name = `${place.deployment}.${place.function}`;
  return name.length > LONGEST_LABEL_VALUE ? digestOf(name) : name;
}

/** Tells an object from every other of a cluster, in whichever version it is read. */
export function keyOf({ apiVersion, kind, metadata }: KubernetesObject): string {
  const group = apiVersion.slice(0, apiVersion.indexOf('/') + 1);
  return `${group}${kind} ${metadata.namespace ? `${metadata.namespace}/` : ''}${metadata.name}`;
}

export function triggerMarkOf(trigger: KubernetesObject): string {
  return digestOf(keyOf(trigger));
}

export function marked(
  object: UnknownObject,
  maker: string,
  plan: GeneratorPlan,
  trigger: KubernetesObject,
): UnknownObject {
  const labels = unmarked(object.metadata.labels);
  const annotations = unmarked(object.metadata.annotations);
  const keys = Object.keys({ ...labels, ...annotations }).join();
  const metadata = {
    ...object.metadata,
    labels: {
      ...labels,
      [MAKER_LABEL]: maker,
      [RULE_LABEL]: digestOf(plan.id),
      [TRIGGER_LABEL]: triggerMarkOf(trigger),
      ...(plan.synchronize && !plan.outlivesRule && { [GOES_WITH_RULE_LABEL]: 'true' }),
    },
    annotations: {
      ...annotations,
      [MAKER_LABEL]: maker,
      [RULE_ANNOTATION]: plan.id,
      [IDENTITY_ANNOTATION]: keyOf(object),
      [TRIGGER_LABEL]: keyOf(trigger),
      ...(plan.synchronize && keys && { [KEYS_ANNOTATION]: keys }),
    },
  };
  return { ...object, metadata };
}

/** A copy must not pass for its source, whether this job made that or `install`, which prunes. */
export function unmarked(entries: Record<string, string> | undefined): Record<string, string> {
  const isMark = (key: string) =>
    /^gatehouse\.dev\/(generate|goes-with-rule|deployment$)/.test(key);
  return Object.fromEntries(Object.entries(entries ?? {}).filter(([key]) => !isMark(key)));
}

/** Its marks were made for it, and did not come with a copy of another object. */
export function isOriginal(object: KubernetesObject): boolean {
  return ownValue(object.metadata.annotations, IDENTITY_ANNOTATION) === keyOf(object);
}

/** With a `plan`, by that generator. */
export function isMadeBy(object: KubernetesObject, maker: string, plan?: GeneratorPlan): boolean {
  const { labels, annotations } = object.metadata;
  if (ownValue(annotations, IDENTITY_ANNOTATION) && !isOriginal(object)) return false;
  const says = (entries: typeof labels, rule: string | undefined) =>
    ownValue(entries, MAKER_LABEL) === maker && (!rule || ownValue(entries, RULE_LABEL) === rule);
  return says(labels, plan && digestOf(plan.id)) || says(annotations, plan?.id);
}
