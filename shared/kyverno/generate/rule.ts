// The body of a `generate` rule: the objects that it asks for.

import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { Unavailable } from '../../errors/unavailable.ts';
import { isRecord } from '../../json/values.ts';
import { type GroupVersionKind, kindOf, type UnknownObject } from '../../kubernetes/resource.ts';
import { compileLoop } from '../context/loop.ts';
import { parseKind } from '../match/kinds.ts';
import { selects } from '../match/labels.ts';
import type { Extensions } from '../model/extensions.ts';
import type { Rule } from '../model/policy.ts';
import { RuleError } from '../model/result.ts';
import type { Review } from '../model/review.ts';
import type { Loop } from '../model/rule-bodies.ts';
import type { Body } from '../rules/validation.ts';
import type { Scope } from '../variables/scope.ts';
import { compileValue } from '../variables/substitute.ts';
import { compileText, type Render } from '../variables/template.ts';
import { creatable } from './job/copy.ts';
import { servedIn } from './job/served.ts';

/** It has at most one of `data`, `clone` and `cloneList`. */
export interface Target {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly data?: unknown;
  readonly clone?: { readonly namespace?: string; readonly name: string };
  readonly cloneList?: {
    readonly namespace?: string;
    readonly kinds: readonly string[];
    readonly selector?: LabelSelector;
  };
}

export interface Generation extends Target {
  readonly foreach?: readonly (Loop & Target)[];
  readonly synchronize?: boolean;
  readonly generateExisting?: boolean;
  readonly orphanDownstreamOnPolicyDelete?: boolean;
}

export function compileGeneration(rule: Rule, extensions: Extensions): Body {
  const { foreach, synchronize = false, ...target } = rule.generate as Generation;
  const renderers = foreach?.map((loop): Render<UnknownObject[]> => {
    const each = compileLoop(loop, { extensions, depth: 0 });
    const render = compileTarget(loop, synchronize);
    return (outer) => {
      const turns: UnknownObject[][] = [];
      each(outer, (scope) => turns.push(render(scope)) < 0);
      return turns.flat();
    };
  }) ?? [compileTarget(target, synchronize)];
  return ({ scope }) => {
    const generated = renderers.flatMap((render) => render(scope));
    return { status: 'pass', message: 'generated', generated };
  };
}

function compileTarget(target: Target, synchronize: boolean): Render<UnknownObject[]> {
  const { apiVersion = '', kind = '', clone, cloneList } = target;
  const [name, namespace] = [compileText(target.name ?? ''), compileText(target.namespace ?? '')];
  const origin = compileText((clone ?? cloneList)?.namespace ?? '');
  const copyOf = (source: UnknownObject, scope: Scope) =>
    creatable(source, { name: name(scope) || undefined, namespace: namespace(scope) });

  if (cloneList) {
    const selector = compileValue(cloneList.selector ?? {});
    return (scope) =>
      cloneList.kinds
        .flatMap((written) => read(scope.review, parseKind(written), origin(scope)))
        .filter(({ metadata }) => selects(selector(scope) as LabelSelector, metadata.labels))
        .map((source) => creatable(source, { namespace: namespace(scope) }));
  }
  if (clone) {
    const sourceName = compileText(clone.name);
    return (scope) => {
      const found = read(
        scope.review,
        kindOf({ apiVersion, kind }),
        origin(scope),
        sourceName(scope),
      );
      // A synchronized copy goes with its source. Any other is still owed.
      if (found.length === 0 && !synchronize) throw new RuleError('the source was not found');
      return found.map((source) => copyOf(source, scope));
    };
  }
  const data = compileValue(target.data ?? {});
  return (scope) => {
    const content = data(scope);
    if (!isRecord(content)) throw new RuleError('its data is not an object');
    const given = isRecord(content.metadata) ? content.metadata : {};
    const metadata = { ...given, name: name(scope), namespace: namespace(scope) || undefined };
    return [{ ...content, apiVersion, kind, metadata }];
  };
}

/** The object of that name, or all of them. */
function read(review: Review, type: GroupVersionKind, within: string, name?: string) {
  const { cluster, reads } = review;
  const namespace = within || undefined;
  return reads.get(`sources ${JSON.stringify([type, namespace, name])}`, async () => {
    const [resource] = await servedIn(cluster)({ ...type, plural: '*', scope: '*' });
    if (!resource) throw new Unavailable(`the cluster does not serve ${type.kind}`);
    if (name === undefined) return (await cluster.list(resource, { namespace })) as UnknownObject[];
    const found = await cluster.get(resource, { name, namespace });
    return found ? [found as UnknownObject] : [];
  });
}
