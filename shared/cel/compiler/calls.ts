import type { NodeOf } from '../syntax/tree.ts';
import { fail } from '../values/errors.ts';
import type { Overload } from '../values/overload.ts';
import { BYTES, kindOf, Optional, type Value } from '../values/value.ts';
import type { Declared } from './declarations.ts';
import type { Step } from './step.ts';
import { isTypeVariable } from './types.ts';

/** These take no longer on a long string, or charge for what they read of it. */
const UNCHARGED = new Set(['_==_', '_!=_', '@in', 'size', 'startsWith', 'endsWith', 'dyn', 'type']);

export function planCall(node: NodeOf<'call'>, declared: Declared[], steps: Step[]): Step {
  const { name } = node;
  const [first, second] = steps;
  if ((name === 'or' || name === 'orValue') && first && second) {
    return planFallback(name, first, second);
  }
  const [, list] = node.args;
  // The server does not look at the left side then, so an error there is lost.
  if (name === '@in' && list?.is === 'list' && list.items.length === 0) return () => false;
  const overloads = declared.map(({ overload, params }) => ({
    call: overload.call,
    kinds: params.map(({ name }) => (name === 'dyn' || isTypeVariable(name) ? undefined : name)),
  }));
  const chargesLength = !UNCHARGED.has(name);
  const overloadFor = (args: readonly Value[]) => {
    const fitting = overloads.find(({ kinds }) => areOfKinds(args, kinds));
    if (fitting) return fitting.call;
    const takesFirst = overloads.some(({ kinds }) => areOfKinds(args, kinds.slice(0, 1)));
    return fail(mismatch(name, args, takesFirst));
  };
  if (first && steps.length <= 2) return planShortCall(first, second, chargesLength, overloadFor);
  return (frame) => {
    const args = steps.map((step) => step(frame));
    frame.run.charge(chargesLength ? 1 + lengthOf(args) / 10 : 1);
    return overloadFor(args)(args, frame.run);
  };
}

/** A call nearly always meets the kinds that it met last time, and so keeps its overload. */
function planShortCall(
  first: Step,
  second: Step | undefined,
  chargesLength: boolean,
  overloadFor: (args: readonly Value[]) => Overload['call'],
): Step {
  let call: Overload['call'] | undefined;
  let leftKind = '';
  let rightKind = '';
  return (frame) => {
    const left = first(frame);
    const right = second ? second(frame) : null;
    const args = second ? [left, right] : [left];
    frame.run.charge(chargesLength ? 1 + lengthOf(args) / 10 : 1);
    if (!call || kindOf(left) !== leftKind || kindOf(right) !== rightKind) {
      call = overloadFor(args);
      leftKind = kindOf(left);
      rightKind = kindOf(right);
    }
    return call(args, frame.run);
  };
}

/** The right side is evaluated only if needed. As on the server, a plain value is its own result. */
function planFallback(name: 'or' | 'orValue', left: Step, right: Step): Step {
  return (frame) => {
    const given = left(frame);
    frame.run.charge(0.1);
    if (!(given instanceof Optional)) return given;
    if (given.value === undefined) return right(frame);
    return name === 'or' ? given : given.value;
  };
}

function areOfKinds(args: readonly Value[], kinds: readonly (string | undefined)[]): boolean {
  for (let at = 0; at < kinds.length; at++) {
    if (kinds[at] !== undefined && kinds[at] !== kindOf(args[at] ?? null)) return false;
  }
  return true;
}

function lengthOf(args: readonly Value[]): number {
  let length = 0;
  for (const arg of args) {
    if (typeof arg === 'string') length += arg.length;
    else if (BYTES.holds(arg)) length += arg.value.length;
  }
  return length;
}

/** The server's wording depends on how it dispatches the function. */
function mismatch(name: string, args: readonly Value[], takesFirst: boolean): string {
  if (/^(!_|@in|contains|startsWith|endsWith|matches|find|findAll)$/.test(name))
    return 'no such overload';
  if (/^(size|-_|_.+_)$/.test(name))
    return takesFirst ? 'no such overload' : `no such overload: ${name}`;
  return `no such overload: ${name}(${args.map(kindOf).join(', ')})`;
}
