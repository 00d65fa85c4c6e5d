// Variables anywhere in a value: in its texts and in its keys.
import { isRecord } from '../../json/values.ts';
import { RuleError } from '../model/result.ts';
import { readKey } from '../values/anchor.ts';
import { compileTemplate, compileText, type Render } from './template.ts';

export function hasVariables(value: unknown): boolean {
  if (typeof value === 'string') return value.includes('{{');
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(([key, member]) => key.includes('{{') || hasVariables(member));
}

/** What has no variable in it is shared with `value`, and must not be edited. */
export function compileValue(value: unknown, here = 'request.object'): Render {
  if (!hasVariables(value)) return () => value;
  if (typeof value === 'string') return compileTemplate(value, here);
  if (!isRecord(value)) {
    const items = (value as unknown[]).map((item, at) => compileValue(item, `${here}[${at}]`));
    return (scope) => items.map((item) => item(scope));
  }
  const members = Object.entries(value).map(([key, member]) => ({
    key: compileText(key),
    member: compileValue(member, `${here}.${JSON.stringify(readKey(key).key)}`),
  }));
  return (scope) =>
    Object.fromEntries(members.map(({ key, member }) => [key(scope), member(scope)]));
}

/** A message whose variables cannot be resolved is still shown, as it is written. */
export function compileMessage(text = ''): Render<string> {
  const render = compileText(text);
  return (scope) => {
    try {
      return render(scope);
    } catch (error) {
      if (error instanceof RuleError) return text;
      throw error;
    }
  };
}
