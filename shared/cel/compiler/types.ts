/** A type as the checker sees it. `dyn` is also whatever only an API server would know. */
export interface Type {
  readonly name: string;
  readonly params: readonly Type[];
}

/** Deeper types become `dyn`, so that an expression cannot double a type at each step. */
const MOST_TYPE_DEPTH = 5;

export function typeOf(name: string, ...params: Type[]): Type {
  return { name, params: params.map((param) => (depthOf(param) < MOST_TYPE_DEPTH ? param : DYN)) };
}

function depthOf({ params }: Type): number {
  return 1 + Math.max(0, ...params.map(depthOf));
}

export const DYN = typeOf('dyn');
export const BOOL = typeOf('bool');

/** Reads a name such as `map(string, list(T))`. */
export function parseType(text: string): Type {
  const parts = text.match(/[^\s,()]+|[()]/g) ?? [];
  const read = (): Type => {
    const name = parts.shift() ?? 'dyn';
    const params: Type[] = [];
    if (parts[0] === '(') {
      for (parts.shift(); parts.length > 0 && parts.at(0) !== ')'; ) params.push(read());
      parts.shift();
    }
    return { name, params };
  };
  return read();
}

export function typeText({ name, params }: Type): string {
  return params.length === 0 ? name : `${name}(${params.map(typeText).join(', ')})`;
}

export const isTypeVariable = (name: string) => name.length === 1;

export function paramOf(type: Type, at = 0): Type {
  return type.params[at] ?? DYN;
}

const NEVER_NULL = new Set(['bool', 'int', 'uint', 'double', 'string', 'bytes', 'list', 'map']);

/** The more general of two types, if a value may be of both. */
export function join(left: Type, right: Type): Type | undefined {
  if (left.name === 'dyn' || right.name === 'dyn') return DYN;
  if (left.name !== right.name) {
    const names = [left.name, right.name];
    const mayBeNull = names.includes('null_type') && !names.some((name) => NEVER_NULL.has(name));
    return mayBeNull ? DYN : undefined;
  }
  const params = left.params.map((param, at) => join(param, paramOf(right, at)));
  return params.every((param) => param !== undefined) ? { name: left.name, params } : undefined;
}

export interface Signature {
  readonly params: readonly Type[];
  readonly result: Type;
}

/** What a call gives, if the signature takes such arguments. */
export function resultOf({ params, result }: Signature, args: readonly Type[]): Type | undefined {
  const bound = new Map<string, Type>();
  const takes = (param: Type, arg: Type): boolean => {
    if (isTypeVariable(param.name)) {
      const joined = join(bound.get(param.name) ?? arg, arg);
      return joined !== undefined && Boolean(bound.set(param.name, joined));
    }
    if (param.name !== arg.name && !join(param, arg)) return false;
    return param.params.every((inner, at) => takes(inner, paramOf(arg, at)));
  };
  const filled = (type: Type): Type =>
    isTypeVariable(type.name)
      ? (bound.get(type.name) ?? DYN)
      : typeOf(type.name, ...type.params.map(filled));
  return params.every((param, at) => takes(param, args[at] ?? DYN)) ? filled(result) : undefined;
}
