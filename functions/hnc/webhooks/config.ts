import {
  defineValidator,
  jsonEqual,
  type KubernetesObject,
  Namespace,
} from '../../../shared/index.ts';
import { crds } from '../api/crds.ts';
import { concernsInclusion } from '../api/filters.ts';
import { CONFIG_NAME, type Config, configSpec, fullName, HNCConfiguration } from '../api/kinds.ts';
import { hncParams } from '../api/params.ts';
import { kindsOf, propagates, type Rule, ruleFor } from '../api/propagated-kinds.ts';
import { forestAccess } from '../forest/reader.ts';
import { findConfigFaults } from '../propagation/config-faults.ts';
import { HELM_RELEASE } from '../propagation/eligibility.ts';
import {
  describeOverwrites,
  findOverwrites,
  listSources,
  sourceAccess,
} from '../propagation/overwrites.ts';
import { judgeIncludedLabel } from './included-label.ts';
import { denyMalformed, type Review, unlessBypassed } from './review.ts';

export const config = defineValidator({
  description: 'Checks the HNCConfiguration, and that no excluded namespace is marked as included.',
  params: hncParams,
  ignoresFinalizers: true,
  // `hnc-namespaces` is not asked about exempt namespaces, and those are the ones most often excluded.
  on: [HNCConfiguration, { ...Namespace, operations: ['CREATE', 'UPDATE'] }],
  operations: ['CREATE', 'UPDATE', 'DELETE'],
  includeExemptNamespaces: true,
  matchConditions: concernsInclusion,
  prerequisites: crds,
  access: (params) => [...forestAccess, ...sourceAccess(params)],
  validate: unlessBypassed<KubernetesObject>(async (review) => {
    if (review.request.kind.kind !== Namespace.kind) await judgeConfig(review);
    else if (!review.scope.manages(review.name)) judgeIncludedLabel(review);
  }),
});

async function judgeConfig(review: Review<Config>): Promise<void> {
  const { object, oldObject, name, request, params, cluster, deny } = review;
  if (request.operation === 'DELETE') {
    if (name === CONFIG_NAME) deny('', `${name} cannot be deleted; empty spec.resources instead`);
    return;
  }
  if (oldObject && jsonEqual(oldObject.spec, object.spec)) return;
  if (denyMalformed(review, configSpec)) return;

  const kinds = kindsOf(params);
  const entries = object.spec?.resources ?? [];
  const faults = await findConfigFaults(cluster, kinds, entries, oldObject?.spec?.resources);
  for (const { index, message } of faults) deny(`spec.resources[${index}]`, message, { code: 422 });
  if (faults.length > 0) return;
  const widened = kinds
    .map((kind) => ruleFor(kind, object))
    .filter((rule) => {
      const before = ruleFor(rule.kind, oldObject).mode;
      return propagates(rule) && before !== rule.mode && before !== 'Propagate';
    });
  await Promise.all(widened.map((rule) => denyOverwrites(review, rule)));
}

async function denyOverwrites({ cluster, reader, params, deny }: Review, rule: Rule) {
  const [sources] = await Promise.all([
    listSources(cluster, rule.kind, { withoutSecretTypes: [HELM_RELEASE] }),
    reader.readEverything(),
  ]);
  const { forest } = reader;
  const overwrites = findOverwrites({ params, forest }, rule, { above: sources, below: sources });
  if (overwrites.length === 0) return;
  const message = `mode ${rule.mode} for ${fullName(rule.kind)} ${describeOverwrites(overwrites)}`;
  deny('spec.resources', message, { code: 409 });
}
