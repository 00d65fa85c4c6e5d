import { isNumber } from '../values/scalars.ts';

interface Types {
  string: string;
  number: number;
  object: Record<string, unknown>;
  array: unknown[];
  /** A string, or a number as one. */
  text: string;
  any: unknown;
}

export type JmesFunction = (args: unknown[]) => unknown;

export function typeName(value: unknown): string {
  if (value === null || value === undefined) return 'null';
  if (Array.isArray(value)) return 'array';
  return isNumber(value) ? 'number' : typeof value;
}

/** A function whose arguments are checked. An error names types alone, since a value may be a Secret's. */
export function taking<const Signature extends readonly (keyof Types)[]>(
  signature: Signature,
  body: (...args: { -readonly [At in keyof Signature]: Types[Signature[At]] }) => unknown,
): JmesFunction {
  return (args) => {
    if (args.length !== signature.length) {
      throw new TypeError(`it takes ${signature.length} arguments, and got ${args.length}`);
    }
    const checked = signature.map((wanted, at) => {
      const [value, found] = [args[at], typeName(args[at])];
      if (wanted === 'text' && (found === 'string' || found === 'number')) return String(value);
      if (wanted === 'any') return value;
      if (wanted === found) return found === 'number' ? Number(value) : value;
      throw new TypeError(`argument ${at + 1} is of type ${found}, and must be ${wanted}`);
    });
    return body(...(checked as Parameters<typeof body>));
  };
}
