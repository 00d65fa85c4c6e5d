import type { Value } from '../values/value.ts';

export interface Call {
  /** With its namespace, if it has one: `time.now`, but `Get` for a method. */
  readonly name: string;
  /** A method's receiver, if it is a plain name such as `resource` or `variables.client`. */
  readonly receiver?: string;
  /** Without the receiver. `undefined` stands for an argument that is not a literal. */
  readonly args: readonly (Value | undefined)[];
  readonly offset: number;
}

/** What an expression may touch, whichever branches it takes. */
export class References {
  readonly variables = new Set<string>();
  /** First-level fields, as `request.userInfo`. `request.*` stands for any other use of it. */
  readonly fields = new Set<string>();
  /** Functions and methods, without operators and macros. */
  readonly calls: Call[] = [];

  /** Whether it may read a variable, or one field of it. */
  reads(variable: string, field?: string): boolean {
    if (field === undefined) return this.variables.has(variable);
    return this.fields.has(`${variable}.${field}`) || this.fields.has(`${variable}.*`);
  }
}
