import {
  defineValidator,
  jsonEqual,
  Namespace,
  type UnknownObject,
} from '../../../shared/index.ts';
import { concernsObject, outsideExcluded } from '../api/filters.ts';
import { INHERITED_LABEL } from '../api/keys.ts';
import { CONFIG_NAME, HNCConfiguration } from '../api/kinds.ts';
import { hncParams } from '../api/params.ts';
import { isAlwaysPropagated, kindsOf, propagates, ruleFor } from '../api/propagated-kinds.ts';
import { isTerminating } from '../forest/node.ts';
import { forestAccess } from '../forest/reader.ts';
import { TAKES_NO_PART } from '../forest/scope.ts';
import { contentOf } from '../propagation/copy.ts';
import { isCopy, isPerNamespace } from '../propagation/eligibility.ts';
import { sourceAccess } from '../propagation/overwrites.ts';
import { type Review, unlessBypassed } from './review.ts';
import { changesPropagation, judgeSource } from './sources.ts';

type ObjectReview = Review<UnknownObject>;

export const objects = defineValidator({
  description:
    'Keeps copies as their source has them, and stops a source from overwriting another.',
  params: hncParams,
  on: kindsOf,
  operations: ['CREATE', 'UPDATE', 'DELETE'],
  namespaceSelector: outsideExcluded,
  matchConditions: concernsObject,
  access: (params) => [...forestAccess, ...sourceAccess(params)],
  ignoresFinalizers: true,
  validate: unlessBypassed<UnknownObject>(async (review) => {
    const { object, oldObject, name, namespace = '', request, params, scope, cluster } = review;
    const kind = kindsOf(params).find(
      (one) => one.group === request.kind.group && one.kind === request.kind.kind,
    );
    if (!kind) return review.skip('the kind is not in the param resources');
    if (!scope.manages(namespace)) return review.skip(TAKES_NO_PART);
    const copy = isCopy(object) || isCopy(oldObject);
    const concerned = copy
      ? request.operation !== 'UPDATE' || changedParts(review).length > 0
      : !isPerNamespace(kind, name) && changesPropagation(review, kind);
    if (!concerned) return;

    const config = isAlwaysPropagated(kind)
      ? undefined
      : await cluster.get(HNCConfiguration, { name: CONFIG_NAME });
    const rule = ruleFor(kind, config);
    if (!propagates(rule)) return review.skip(`the kind's mode is ${rule.mode}`);
    await (copy ? judgeCopy(review) : judgeSource(review, rule));
  }),
});

function changedParts({ object, oldObject = object }: ObjectReview): string[] {
  const partsOf = (one: UnknownObject): Record<string, unknown> => ({
    'metadata.labels': one.metadata.labels ?? {},
    'metadata.annotations': one.metadata.annotations ?? {},
    ...contentOf(one),
  });
  const [before, after] = [partsOf(oldObject), partsOf(object)];
  return Object.keys({ ...before, ...after }).filter((key) => !jsonEqual(before[key], after[key]));
}

async function judgeCopy(review: ObjectReview): Promise<void> {
  const { object, oldObject, namespace = '', request, cluster, deny } = review;
  const origin = JSON.stringify((oldObject ?? object).metadata.labels?.[INHERITED_LABEL]);
  if (request.operation === 'DELETE') {
    const home = await cluster.get(Namespace, { name: namespace });
    if (!home || isTerminating(home)) return;
    return deny('', `this is a copy from namespace ${origin}; delete or limit the source there`);
  }
  if (!isCopy(oldObject)) {
    const found = JSON.stringify(object.metadata.labels?.[INHERITED_LABEL]);
    const message = `is ${found}, but only HNC marks an object as a copy; remove the label`;
    return deny(`metadata.labels[${INHERITED_LABEL}]`, message);
  }
  for (const part of changedParts(review)) {
    deny(part, `cannot change in a copy; edit the source in namespace ${origin}`);
  }
}
