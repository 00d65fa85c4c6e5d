import { createHash } from 'node:crypto';
import { jsonEqual } from '../../shared/json/values.ts';
import type { Template } from '../operate/release-history.ts';

export interface TemplateChange {
  readonly verb: 'adds' | 'changes' | 'removes';
  readonly type: string;
  readonly id: string;
}

/** These change with each release, or only watch it. */
const BESIDE_THE_POINT =
  /^AWS::(Lambda::Version|CDK::Metadata|CloudWatch::\w+|Logs::(QueryDefinition|MetricFilter))$/;

/** What a Lambda's version holds, and what an alias is moved by. */
const TAKEN_BACK: Record<string, readonly string[]> = {
  'AWS::Lambda::Function': ['Code', 'Description', 'Environment', 'MemorySize', 'Timeout'],
  'AWS::Lambda::Alias': ['FunctionVersion'],
};

/** The differences between two templates that moving aliases back would not undo. */
export function changesBeyondAliases(before: Template, after: Template): TemplateChange[] {
  const [old, next] = [before.Resources ?? {}, after.Resources ?? {}];
  return Object.entries({ ...old, ...next }).flatMap(([id, { Type: type }]): TemplateChange[] => {
    if (BESIDE_THE_POINT.test(type)) return [];
    if (!old[id] || !next[id]) return [{ verb: next[id] ? 'adds' : 'removes', type, id }];
    const [left, right] = [old[id], next[id]].map(({ Properties }) => lasting(type, Properties));
    return jsonEqual(left, right) ? [] : [{ verb: 'changes', type, id }];
  });
}

function lasting(type: string, properties: object = {}): unknown {
  const kept = Object.entries(properties).filter(([key]) => !TAKEN_BACK[type]?.includes(key));
  // The installer and its role name the release, which is named after its content.
  const text = JSON.stringify(Object.fromEntries(kept)).replace(/\b[0-9a-f]{64}\.json/g, 'release');
  return JSON.parse(text);
}

/** Such as `adds 2 Lambda::Function, changes 1 IAM::Policy`. */
export function describeChanges(changes: readonly TemplateChange[]): string {
  const keys = changes.map(({ verb, type }) => [verb, type.replace(/^AWS::/, '')].join());
  return [...new Set(keys)]
    .sort()
    .map((key) => key.replace(',', ` ${keys.filter((other) => other === key).length} `))
    .join(', ');
}

/** The values that a template gives a property, in each resource of a type. */
export function namesIn({ Resources = {} }: Template, type: string, property: string): string[] {
  return Object.values(Resources)
    .filter(({ Type }) => Type === type)
    .map(({ Properties }) => Properties?.[property])
    .filter((name) => typeof name === 'string');
}

/** CloudFormation may give a template back with a `?` for each character beyond ASCII. */
export function isDeployedAs(template: Template, deployed: Template): boolean {
  const inAscii = (one: Template) => JSON.parse(JSON.stringify(one).replace(/\P{ASCII}/gu, '?'));
  return jsonEqual(inAscii(template), inAscii(deployed));
}

export function digestOf(template: Template): string {
  return createHash('sha256').update(JSON.stringify(template)).digest('hex');
}
