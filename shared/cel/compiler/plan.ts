import { type Item, literalOf, type Member, type Node, type NodeOf } from '../syntax/tree.ts';
import { type EvaluationError, fail } from '../values/errors.ts';
import { Lazy } from '../values/lazy.ts';
import { type Entry, mapOf } from '../values/maps.ts';
import type { Run } from '../values/run.ts';
import { type Fields, isFields, kindOf, Optional, Struct, type Value } from '../values/value.ts';
import { isPresent, select, selectIfPresent } from './access.ts';
import { planCall } from './calls.ts';
import { MACROS } from './comprehensions.ts';
import type { Declarations } from './declarations.ts';
import { type Frame, type Step, truthOf, truthOrError } from './step.ts';

interface Scope {
  readonly declarations: Declarations;
  /** The names of the frame's locals. */
  readonly locals: readonly string[];
}

/** A key of up to this length costs one step. */
const SHORT_KEY = 100;

/** Turns a checked tree into closures. Every step but a constant is charged, so time is bounded. */
export function plan(node: Node, scope: Scope): Step {
  const type = scope.declarations.typeNamed(node, (name) => scope.locals.includes(name));
  if (type) return () => type;
  switch (node.is) {
    case 'literal': {
      const { value } = node;
      return () => value;
    }
    case 'name':
      return planName(node.name, scope);
    case 'access':
    case 'has':
      return planAccess(node, scope);
    case 'call': {
      const args = node.args.map((arg) => plan(arg, scope));
      return planCall(node, scope.declarations.candidates(node), args);
    }
    case 'logic':
      return planLogic(node, scope);
    case 'choice':
      return planChoice(node, scope);
    case 'list':
      return planList(node.items, scope);
    case 'map': {
      const entries = planEntries(node.members, scope);
      return (frame) => mapOf(entries(frame));
    }
    case 'struct': {
      const entries = planEntries(node.members, scope);
      return (frame) => new Struct(node.type, mapOf(entries(frame)) as Fields);
    }
    case 'macro':
      return planMacro(node, scope);
  }
}

function planName(name: string, { locals }: Scope): Step {
  const slot = locals.lastIndexOf(name);
  if (slot >= 0) return (frame) => frame.locals[slot] ?? null;
  // Policies read this one the most, and a read by a name that is written out is much quicker.
  if (name === 'variables') return ({ bindings, run }) => valueOfBinding(bindings.variables, run);
  return ({ bindings, run }) => valueOfBinding(bindings[name], run);
}

function valueOfBinding(bound: unknown, run: Run): Value {
  return bound instanceof Lazy ? bound.get(run) : ((bound ?? null) as Value);
}

function planAccess(node: NodeOf<'access'> | NodeOf<'has'>, scope: Scope): Step {
  const [operand, key] = [plan(node.operand, scope), plan(node.key, scope)];
  const field = literalOf(node.key);
  if (isOrdinaryName(field)) {
    if (node.is === 'has') return planPresence(operand, field);
    if (!node.optional) return planField(operand, field);
  }
  const selection = node.is === 'access' && node.optional ? selectIfPresent : select;
  const access = node.is === 'has' ? isPresent : selection;
  return (frame) => {
    const holder = operand(frame);
    const name = key(frame);
    frame.run.charge(
      typeof name === 'string' && name.length > SHORT_KEY ? name.length / SHORT_KEY : 1,
    );
    return access(holder, name, frame.run);
  };
}

/** It is short and no object inherits it, so one plain read tells whether a map has it. */
function isOrdinaryName(key: Value | undefined): key is string {
  return typeof key === 'string' && key.length <= SHORT_KEY && !(key in Object.prototype);
}

/** Most steps of most expressions are this one or the next. */
function planField(operand: Step, name: string): Step {
  return (frame) => {
    const holder = operand(frame);
    frame.run.charge(1);
    const member = isFields(holder) ? holder[name] : undefined;
    return member === undefined ? select(holder, name, frame.run) : member;
  };
}

function planPresence(operand: Step, name: string): Step {
  return (frame) => {
    const holder = operand(frame);
    frame.run.charge(1);
    return isFields(holder) ? holder[name] !== undefined : isPresent(holder, name, frame.run);
  };
}

function planLogic({ operator, terms }: NodeOf<'logic'>, scope: Scope): Step {
  const steps = terms.map((term) => plan(term, scope));
  const decisive = operator === '||';
  return (frame) => {
    let error: EvaluationError | undefined;
    for (const step of steps) {
      frame.run.charge(0.2);
      const truth = truthOrError(step, frame);
      if (truth === decisive) return decisive;
      if (typeof truth !== 'boolean') error ??= truth;
    }
    if (error) throw error;
    return !decisive;
  };
}

function planChoice(node: NodeOf<'choice'>, scope: Scope): Step {
  const condition = plan(node.condition, scope);
  const [ifTrue, ifFalse] = [plan(node.ifTrue, scope), plan(node.ifFalse, scope)];
  return (frame) => {
    frame.run.charge(0.2);
    return truthOf(condition(frame)) ? ifTrue(frame) : ifFalse(frame);
  };
}

/** The step gives `undefined` for an optional item that is empty. */
function planItem({ value, optional }: Item, scope: Scope): (frame: Frame) => Value | undefined {
  const step = plan(value, scope);
  if (!optional) return step;
  return (frame) => {
    const given = step(frame);
    if (given instanceof Optional) return given.value;
    return fail(
      `cannot initialize optional entry from non-optional value of type ${kindOf(given)}`,
    );
  };
}

function planList(items: readonly Item[], scope: Scope): Step {
  const constants = items.map(({ value }) => literalOf(value));
  if (constants.every((constant) => constant !== undefined)) return () => constants;
  const steps = items.map((item) => planItem(item, scope));
  return (frame) => {
    frame.run.charge(2 + steps.length);
    const list: Value[] = [];
    for (const step of steps) {
      const value = step(frame);
      if (value !== undefined) list.push(value);
    }
    return list;
  };
}

function planEntries(members: readonly Member[], scope: Scope): (frame: Frame) => Entry[] {
  const steps = members.map(
    (member) => [plan(member.key, scope), planItem(member, scope)] as const,
  );
  return (frame) => {
    frame.run.charge(4 + steps.length);
    return steps
      .map(([key, value]) => [key(frame), value(frame)] as const)
      .filter((entry): entry is Entry => entry[1] !== undefined);
  };
}

function planMacro(node: NodeOf<'macro'>, scope: Scope): Step {
  const inner = { ...scope, locals: [...scope.locals, ...node.names] };
  const evaluate = MACROS[node.macro];
  const parts = {
    subject: plan(node.subject, scope),
    slot: scope.locals.length,
    hasTwoVariables: node.names.length === 2,
    filter: node.filter && plan(node.filter, inner),
    body: plan(node.body, inner),
  };
  return (frame) => {
    frame.run.charge(1);
    return evaluate(parts, frame);
  };
}
