// An entry of `results` names its policy and its resources loosely. This finds what it means.
import type { UnknownObject } from '../../../shared/kubernetes/resource.ts';
import type { FolderDocument } from '../../engines/engine.ts';
import type { ExpectedResult } from './schema.ts';

export interface Subject {
  readonly kind?: string;
  readonly namespace?: string;
  /** Absent if the entry names no resource, and so is about all of its kind. */
  readonly name?: string;
}

export function subjectsOf(expected: ExpectedResult): Subject[] {
  const { kind, namespace, resource = [], resources, resourceSpecs } = expected;
  const named = [resource, resources].flat().map((written): Subject => {
    const [name, within = namespace] = written.split('/').reverse();
    return { kind, namespace: within, name };
  });
  const all = [...named, ...resourceSpecs.map((spec) => ({ ...spec, kind: spec.kind ?? kind }))];
  return all.length > 0 ? all : [{ kind, namespace }];
}

export function describeSubject({ kind, namespace, name = '*' }: Subject): string {
  return [kind, namespace, name].filter(Boolean).join('/');
}

/** Kyverno's CLI goes by the name, so the kind only tells namesakes apart. Of repeats, the first counts. */
export function resourcesNamed(subject: Subject, all: readonly UnknownObject[]): UnknownObject[] {
  const named = all.filter(
    ({ metadata: { name, generateName, namespace } }) =>
      (subject.name === undefined || (name ? [name] : ['', generateName]).includes(subject.name)) &&
      (!subject.namespace || !namespace || subject.namespace === namespace),
  );
  const ofKind = named.filter(({ kind }) => kind === (subject.kind || kind));
  const found = ofKind.length > 0 || subject.name === undefined ? ofKind : named;
  return found.filter((one, at) => found.findIndex((other) => isSameObject(one, other)) === at);
}

export function isSameObject(left: UnknownObject, right: UnknownObject): boolean {
  return (
    left.kind === right.kind &&
    left.metadata.name === right.metadata.name &&
    left.metadata.namespace === right.metadata.namespace
  );
}

/** A flag such as `isValidatingPolicy` tells policies of one name apart, as does a resource's namespace. */
export function policyNamed(
  expected: ExpectedResult,
  all: readonly FolderDocument[],
  resources: readonly UnknownObject[],
) {
  const [name, namespace] = expected.policy.split('/').reverse();
  const isBeside = ({ object }: FolderDocument) =>
    resources.some(({ metadata }) => metadata.namespace === object.metadata.namespace);
  const named = all
    .filter(
      ({ object: { metadata } }) =>
        metadata.name === name && (!namespace || (metadata.namespace ?? 'default') === namespace),
    )
    .sort((left, right) => Number(isBeside(right)) - Number(isBeside(left)));
  const isFlagged = ({ object }: FolderDocument) =>
    expected[`is${object.kind.replace(/^Namespaced/, '')}`] === true;
  const hasRules = ({ object }: FolderDocument) => object.apiVersion.startsWith('kyverno.io/');
  return named.find(isFlagged) ?? named.find(hasRules) ?? named[0];
}

/** A rule's name also stands for the rules that autogen makes of it. */
export function isRuleNamed(wanted: string | undefined, rule: string | undefined): boolean {
  if (wanted === undefined || rule === undefined) return true;
  const forms = ['autogen-', 'autogen-cronjob-'].map((prefix) => `${prefix}${wanted}`.slice(0, 63));
  return rule === wanted || forms.includes(rule);
}
