// A rule for Pods, rewritten for the kinds that make Pods.
import { parseJson, stringifyJson } from '../../json/codec.ts';
import { workloads } from '../../kubernetes/resources.ts';
import { parseKind } from '../match/kinds.ts';
import { type Filter, kindsOf, type LoadedPolicy, type Match, type Rule } from '../model/policy.ts';
import type { Mutation } from '../model/rule-bodies.ts';

const LONGEST_NAME = 63;

/** A custom kind of the same name, such as Volcano's Job, may keep its Pods elsewhere. */
function withGroup(written: string): string {
  const group = workloads.find(({ kind }) => kind === written)?.group;
  return group ? `${group}/*/${written}` : written;
}

/** The annotation may give a controller with its group and version. */
const kindOf = (written: string) => parseKind(written).kind;

export function controllerKindsOf({ controllers }: LoadedPolicy): string[] {
  return controllers.map(kindOf);
}

export function isPod(written: string): boolean {
  const { kind, subresource } = parseKind(written);
  return kind === 'Pod' && !subresource;
}

/** The rules as written, and then those of autogen. */
export function rulesOf(policy: LoadedPolicy): Rule[] {
  return [...policy.rules, ...generatedRules(policy)];
}

export function generatedRules({
  rules,
  controllers,
}: Pick<LoadedPolicy, 'rules' | 'controllers'>): Rule[] {
  const variants = [
    {
      prefix: 'autogen',
      path: 'spec.template',
      kinds: controllers.filter((kind) => kindOf(kind) !== 'CronJob'),
    },
    {
      prefix: 'autogen-cronjob',
      path: 'spec.jobTemplate.spec.template',
      kinds: controllers.filter((kind) => kindOf(kind) === 'CronJob'),
    },
  ].filter(({ kinds }) => kinds.length > 0);
  return rules.filter(isForPods).flatMap((rule) =>
    variants.map(({ prefix, path, kinds }) => ({
      ...wrapped(shifted(rule, path), path),
      name: `${prefix}-${rule.name}`.slice(0, LONGEST_NAME),
      match: withKinds(rule.match, kinds),
      exclude: rule.exclude && withKinds(rule.exclude, kinds),
    })),
  );
}

function isForPods({ match, exclude }: Rule): boolean {
  const excluded = kindsOf(exclude);
  return kindsOf(match).some(isPod) && (excluded.length === 0 || excluded.some(isPod));
}

function withKinds(match: Match, kinds: string[]): Match {
  const replace = <T extends Filter>(filter: T): T =>
    filter.resources?.kinds?.some(isPod)
      ? { ...filter, resources: { ...filter.resources, kinds: kinds.map(withGroup) } }
      : filter;
  return { ...replace(match), any: match.any?.map(replace), all: match.all?.map(replace) };
}

/** It goes by the text, so `request."object".metadata` is a way to mean the workload's own. */
function shifted(rule: Rule, path: string): Rule {
  const references = rule.validate?.cel
    ? /\b(object|oldObject)\.(spec|metadata)\b/g
    : /\b(request\.(?:object|oldObject))\.(spec|metadata)\b/g;
  return parseJson(stringifyJson(rule).replace(references, `$1.${path}.$2`)) as Rule;
}

function wrapped(rule: Rule, path: string): Rule {
  const wrap = (inner: unknown) =>
    inner === undefined
      ? undefined
      : path.split('.').reduceRight<unknown>((value, key) => ({ [key]: value }), inner);
  const wrapPatches = <T extends Mutation>(mutation: T): T => ({
    ...mutation,
    patchStrategicMerge: wrap(mutation.patchStrategicMerge),
    foreach: mutation.foreach?.map(wrapPatches),
  });
  const { validate, mutate } = rule;
  return {
    ...rule,
    validate: validate && {
      ...validate,
      pattern: wrap(validate.pattern),
      anyPattern: validate.anyPattern?.map(wrap),
    },
    mutate: mutate && wrapPatches(mutate),
  };
}
