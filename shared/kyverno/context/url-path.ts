// The `urlPath` of an `apiCall`. It is split before its variables are filled in, so that an object's
// text can be one segment or one value, and never leads to another resource.
import { isPathSegment } from '../../cluster/api.ts';
import { RuleError } from '../model/result.ts';
import {
  isVariable,
  joining,
  type Part,
  parseTemplate,
  type Render,
} from '../variables/template.ts';

export interface Address<Text = string> {
  readonly group: Text;
  readonly version: Text;
  readonly plural: Text;
  readonly namespace?: Text;
  readonly name?: Text;
  readonly subresource?: Text;
}

export interface Located extends Address {
  readonly query: ReadonlyMap<string, string>;
}

/** `undefined` unless the segments lead to objects. */
export function addressOf<T>(segments: readonly (T | string)[]): Address<T | string> | undefined {
  const [root, ...below] = segments;
  const [group, version, ...rest] = root === 'api' ? ['', ...below] : below;
  const isScoped = rest[0] === 'namespaces' && rest.length > 2;
  const [plural, name, subresource, more] = rest.slice(isScoped ? 2 : 0);
  const isApi = root === 'api' || root === 'apis';
  if (!isApi || group === undefined || !version || !plural || more) return undefined;
  return { group, version, plural, name, subresource, namespace: isScoped ? rest[1] : undefined };
}

function splitAt(parts: readonly Part[], separator: string): Part[][] {
  const pieces: Part[][] = [[]];
  for (const part of parts) {
    const [first = '', ...others] = isVariable(part) ? [part] : part.split(separator);
    pieces.at(-1)?.push(first);
    pieces.push(...others.map((other) => [other]));
  }
  return pieces
    .map((piece) => piece.filter((part) => part !== ''))
    .filter(({ length }) => length > 0);
}

export function splitUrlPath(urlPath: string) {
  const [path = [], query = []] = splitAt(parseTemplate(urlPath.trim()), '?');
  return { segments: splitAt(path, '/'), parameters: splitAt(query, '&') };
}

/** Gives `undefined` where a segment is no name that an object could have. */
export function compileUrlPath(urlPath: string): Render<Located | undefined> {
  const { segments, parameters } = splitUrlPath(urlPath);
  const isCore = segments[0]?.join('') === 'api';
  const renderers = segments.map((parts) => joining(parts));
  const queries = parameters.map((parts) =>
    joining(
      parts.map((part) =>
        isVariable(part) ? part : decodeURIComponent(part.replaceAll('+', ' ')),
      ),
    ),
  );
  return (scope) => {
    // At its start, a variable may be a whole path or an apiVersion. `params.reads` bounds those.
    const names = renderers.flatMap((render, at) =>
      at < (isCore ? 1 : 2) ? render(scope).split('/').filter(Boolean) : render(scope),
    );
    if (!names.every(isPathSegment)) return undefined;
    const address = addressOf<string>(names);
    if (!address || names.some((name) => name.includes('?'))) {
      throw new RuleError('its urlPath does not lead to objects of the cluster');
    }
    const pairs = queries.map((render) => {
      const [key = '', ...value] = render(scope).split('=');
      return [key, value.join('=')] as const;
    });
    return { ...address, query: new Map(pairs) };
  };
}
