import type { UnknownObject } from '../../../shared/index.ts';
import type { Kind, Rule } from '../api/propagated-kinds.ts';
import {
  ACCOUNT_TOKEN,
  HELM_RELEASE,
  isExcluded,
  isUncopyable,
  reachOf,
} from '../propagation/eligibility.ts';
import { describeOverwrites, findOverwrites, listSources } from '../propagation/overwrites.ts';
import { SELECTOR_KEYS, selectorsOf } from '../propagation/selectors.ts';
import type { Review } from './review.ts';

type SourceReview = Review<UnknownObject>;

const HNC_SUBDOMAIN = /^[^./]+\.hnc\.x-k8s\.io\//;

/** The annotations under HNC's subdomains that this write adds, changes or removes. */
function changedKeys({ object, oldObject }: SourceReview): string[] {
  const [before, after] = [oldObject?.metadata.annotations, object.metadata.annotations];
  return Object.keys({ ...before, ...after }).filter(
    (key) => HNC_SUBDOMAIN.test(key) && before?.[key] !== after?.[key],
  );
}

/** Any other write sends the source where it went before, so it needs no read. */
export function changesPropagation(review: SourceReview, kind: Kind): boolean {
  const { object, oldObject, request, params } = review;
  if (request.operation === 'DELETE') return false;
  if (!oldObject || changedKeys(review).length > 0) return true;
  return isExcluded(params, kind, oldObject) && !isExcluded(params, kind, object);
}

export async function judgeSource(review: SourceReview, rule: Rule): Promise<void> {
  const { object, oldObject, namespace, name, deny } = review;
  const faults = annotationFaults(review);
  for (const [field, message] of faults) deny(field, message, { code: 400 });
  if (faults.length > 0) return;

  const source = { ...object, metadata: { ...object.metadata, namespace, name } };
  const [[inherited], overwrites] = await Promise.all([
    oldObject ? [] : overwritesFromAbove(review, rule, source),
    overwritesBelow(review, rule, source),
  ]);
  if (inherited) {
    const message = `${JSON.stringify(name)} is inherited from ${inherited.source.metadata.namespace}, whose copy would overwrite this; choose another name`;
    deny('metadata.name', message, { code: 409 });
  }
  if (overwrites.length > 0) {
    const message = `${JSON.stringify(name)} ${describeOverwrites(overwrites)}`;
    deny('metadata.name', message, { code: 409 });
  }
}

function annotationFaults(review: SourceReview): [field: string, message: string][] {
  const changed = changedKeys(review);
  const selectors = selectorsOf(review.object);
  const faults: [string, string][] = [];
  for (const key of changed) {
    const field = `metadata.annotations[${key}]`;
    const { text, fault } = selectors.find((selector) => selector.key === key) ?? {};
    if (fault) faults.push([field, `${JSON.stringify(text)} is not valid: ${fault}`]);
    if (!SELECTOR_KEYS.includes(key) && review.object.metadata.annotations?.[key] !== undefined) {
      faults.push([field, `is not known to HNC; use one of ${SELECTOR_KEYS.join(', ')}`]);
    }
  }
  if (selectors.length > 1 && changed.some((key) => SELECTOR_KEYS.includes(key))) {
    const keys = selectors.map(({ key }) => key).join(' and ');
    faults.push(['metadata.annotations', `has ${keys}; keep one`]);
  }
  return faults;
}

/** Once the copy has arrived its name is taken. Until then, only this check says so. */
async function overwritesFromAbove(review: SourceReview, rule: Rule, source: UnknownObject) {
  const { namespace = '', name, params, reader, cluster } = review;
  await reader.readChain(namespace);
  const { forest } = reader;
  const found = await listSources(cluster, rule.kind, {
    namespaces: forest.ancestorsOf(namespace),
    name,
    withoutSecretTypes: [HELM_RELEASE, ACCOUNT_TOKEN],
  });
  const above = found.filter((candidate) => !isUncopyable(rule.kind, candidate));
  return findOverwrites({ params, forest }, rule, { above, below: [source] });
}

async function overwritesBelow(review: SourceReview, rule: Rule, source: UnknownObject) {
  const { namespace = '', name, params, reader, cluster } = review;
  if (!reachOf(params, rule, source)) return [];
  await Promise.all([reader.readChain(namespace), reader.readBelow(namespace)]);
  const { forest } = reader;
  const namespaces = forest.descendantsOf(namespace);
  const below = await listSources(cluster, rule.kind, { namespaces, name });
  return findOverwrites({ params, forest }, rule, { above: [source], below });
}
