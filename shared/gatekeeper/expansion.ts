// ExpansionTemplates: the objects that a workload will make, so that constraints judge them early.
import { Unjudgeable } from '../errors/unjudgeable.ts';
import { copyJson, isRecord, jsonEqual } from '../json/values.ts';
import { apiVersionOf, type GroupVersionKind, kindOf } from '../kubernetes/resource.ts';
import { type AppliesTo, appliesTo } from './apply-to.ts';
import type { Candidate, NamespaceReader } from './match.ts';
import { applyMutation, concerns, type Mutation } from './mutation.ts';
import { valueAt } from './value-at.ts';

export interface Expansion {
  readonly name: string;
  readonly applyTo: readonly AppliesTo[];
  readonly templateSource: readonly string[];
  readonly generates: GroupVersionKind;
  /** Replaces the constraint's own for what is generated. */
  readonly mode?: 'enforce' | 'warn' | 'audit';
}

export interface Generated extends Candidate {
  readonly by: Expansion;
}

/** The loader has refused expansions that form a cycle. */
export async function expand(
  parent: Candidate,
  expansions: readonly Expansion[],
  mutations: readonly Mutation[],
  readNamespace: NamespaceReader,
): Promise<Generated[]> {
  const type = kindOf(parent.object);
  const all: Generated[] = [];
  for (const expansion of expansions) {
    if (!expansion.applyTo.some((entry) => appliesTo(entry, type))) continue;
    const child = generate(parent, expansion);
    await mutateUntilStable(child, mutations, readNamespace);
    all.push(child, ...(await expand(child, expansions, mutations, readNamespace)));
  }
  return all;
}

function generate({ object: parent, namespace: inherited }: Candidate, by: Expansion): Generated {
  const template = valueAt(parent, by.templateSource);
  if (!isRecord(template)) {
    const source = by.templateSource.join('.');
    throw new Unjudgeable(`the ExpansionTemplate ${by.name} needs an object at ${source}`);
  }
  const { metadata: stated, ...body } = copyJson(template);
  const metadata = isRecord(stated) ? stated : {};
  const { kind } = by.generates;
  const { name = '' } = parent.metadata;
  const namespace = inherited ?? (metadata.namespace ? String(metadata.namespace) : undefined);
  const owner = { apiVersion: parent.apiVersion, kind: parent.kind, name, uid: '' };
  const owners = Array.isArray(metadata.ownerReferences) ? metadata.ownerReferences : [];
  const object = {
    ...body,
    apiVersion: apiVersionOf(by.generates),
    kind,
    metadata: {
      ...metadata,
      name: `${name}-${kind}`.toLowerCase(),
      ...(namespace && { namespace }),
      ...(name && { ownerReferences: [...owners, owner] }),
    },
  };
  return { object, namespace, source: 'Generated', by };
}

/** One mutation may bring an object within the reach of an earlier one, so each may need a round. */
async function mutateUntilStable(
  child: Generated,
  mutations: readonly Mutation[],
  readNamespace: NamespaceReader,
): Promise<void> {
  if (mutations.length === 0) return;
  for (let round = 0; round <= mutations.length; round++) {
    const before = copyJson(child.object);
    for (const mutation of mutations) {
      if (await concerns(mutation, child, undefined, readNamespace)) applyMutation(mutation, child);
    }
    if (jsonEqual(before, child.object)) return;
  }
  throw new Unjudgeable(`the mutators never settle on what ${child.by.name} generates`);
}
