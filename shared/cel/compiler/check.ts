import { MOST_DEPTH } from '../syntax/parse.ts';
import { dottedName, type Item, literalOf, type Node, type NodeOf } from '../syntax/tree.ts';
import { CompileError, EvaluationError } from '../values/errors.ts';
import { kindOf } from '../values/value.ts';
import type { Declarations } from './declarations.ts';
import { References } from './references.ts';
import { BOOL, DYN, join, paramOf, resultOf, type Type, typeOf, typeText } from './types.ts';

export interface CheckOptions {
  /** For a variable whose fields are known, their names: `{ variables: ['replicas'] }`. */
  readonly fields?: Readonly<Record<string, readonly string[]>>;
  /** Allows `[1, 'a']`, which Kubernetes refuses. */
  readonly mixedLiterals?: boolean;
}

const PATCH_FIELDS = ['op', 'path', 'from', 'value'];
const optionalOf = (type: Type) => typeOf('optional_type', type);

function refuse(message: string, { at }: Node): never {
  throw new CompileError(message, at);
}

function expectType(found: Type, wanted: Type, node: Node): Type {
  return (
    join(found, wanted) ??
    refuse(`expected type '${typeText(wanted)}' but found '${typeText(found)}'`, node)
  );
}

function noOverload(name: string, args: readonly Type[], node: Node): never {
  const types = args.map(typeText);
  const receiver = node.is === 'call' && node.isMethod ? `${types.shift()}.` : '';
  const applied = `${receiver}(${types.join(', ')})`;
  return refuse(`found no matching overload for '${name}' applied to '${applied}'`, node);
}

/**
 * Refuses what an API server's checker is sure to refuse, and notes what the expression refers to.
 * Every variable is `dyn` here, so it lets through some mistakes that the server's types catch.
 */
export class Checker {
  readonly references = new References();
  private locals: ReadonlyMap<string, Type> = new Map();
  private depth = 0;
  private mixedLiterals: boolean;

  constructor(
    private readonly declarations: Declarations,
    private readonly options: CheckOptions,
  ) {
    this.mixedLiterals = options.mixedLiterals ?? false;
  }

  check(node: Node): Type {
    if (this.depth++ > 3 * MOST_DEPTH) refuse('the expression is nested too deeply', node);
    const isType = this.declarations.typeNamed(node, (name) => this.locals.has(name));
    const type = isType ? typeOf('type') : this.infer(node);
    this.depth--;
    return type;
  }

  private infer(node: Node): Type {
    switch (node.is) {
      case 'literal':
        return typeOf(kindOf(node.value));
      case 'name':
        return this.locals.get(node.name) ?? this.variable(node, '*');
      case 'access':
        return this.access(node);
      case 'has':
        this.access({ ...node, is: 'access', dotted: true, optional: false });
        return BOOL;
      case 'call':
        return this.call(node);
      case 'logic':
        for (const term of node.terms) this.expect(term, BOOL);
        return BOOL;
      case 'choice': {
        const types = [node.condition, node.ifTrue, node.ifFalse].map((part) => this.check(part));
        const [condition = DYN, ifTrue = DYN, ifFalse = DYN] = types;
        return (join(condition, BOOL) && join(ifTrue, ifFalse)) ?? noOverload('_?_:_', types, node);
      }
      case 'list':
        return typeOf('list', this.common(node.items));
      case 'map': {
        const keys = node.members.map(({ key }) => ({ value: key, optional: false }));
        return typeOf('map', this.common(keys), this.common(node.members));
      }
      case 'struct':
        return this.struct(node);
      case 'macro':
        return this.macro(node);
    }
  }

  private expect(node: Node, wanted: Type): Type {
    const found = this.check(node);
    expectType(found, wanted, node);
    return found;
  }

  private variable(node: NodeOf<'name'>, field: string): Type {
    const { name } = node;
    if (!this.declarations.variables.has(name)) refuse(`undeclared reference to '${name}'`, node);
    this.references.variables.add(name);
    this.references.fields.add(`${name}.${field}`);
    return DYN;
  }

  private access(node: NodeOf<'access'>): Type {
    const { operand, key, dotted } = node;
    const field = literalOf(key);
    if (operand.is === 'name' && !this.locals.has(operand.name) && typeof field === 'string') {
      this.variable(operand, field);
      const known = this.options.fields?.[operand.name];
      if (known && !known.includes(field)) refuse(`undefined field '${field}'`, node);
      return node.optional ? optionalOf(DYN) : DYN;
    }
    const [outer, keyType] = [this.check(operand), this.check(key)];
    const isOptional = outer.name === 'optional_type';
    const member = memberOf(isOptional ? paramOf(outer) : outer, keyType, dotted);
    if (member) return isOptional || node.optional ? optionalOf(member) : member;
    if (dotted) refuse(`type '${typeText(outer)}' does not support field selection`, node);
    return noOverload('_[_]', [outer, keyType], node);
  }

  private call(node: NodeOf<'call'>): Type {
    const { name, isMethod } = node;
    const { mixedLiterals } = this;
    this.mixedLiterals ||= name === 'format';
    const args = node.args.map((arg) => this.check(arg));
    this.mixedLiterals = mixedLiterals;
    if (!this.declarations.functions.has(name)) refuse(`undeclared reference to '${name}'`, node);
    const literals = node.args.map(literalOf);
    const results = this.declarations.candidates(node).flatMap((candidate) => {
      const result = resultOf(candidate, args);
      if (result) vet(node, () => candidate.overload.vet?.(literals));
      return result ?? [];
    });
    if (/^[a-z]/i.test(name)) {
      const receiver = isMethod && node.args[0] ? dottedName(node.args[0]) : undefined;
      const given = literals.slice(isMethod ? 1 : 0);
      this.references.calls.push({ name, receiver, args: given, offset: node.at });
    }
    const [first = noOverload(name, args, node)] = results;
    return results.every((result) => typeText(result) === typeText(first)) ? first : DYN;
  }

  private item({ value, optional }: Item): Type {
    return optional ? paramOf(this.expect(value, optionalOf(DYN))) : this.check(value);
  }

  private common(items: readonly Item[]): Type {
    let common: Type | undefined;
    for (const item of items) {
      const type = this.item(item);
      common = this.mixedLiterals
        ? (join(type, common ?? type) ?? DYN)
        : expectType(type, common ?? type, item.value);
    }
    return common ?? DYN;
  }

  private struct(node: NodeOf<'struct'>): Type {
    const isPatch = node.type === 'JSONPatch';
    if (!isPatch && !/^Object(\.|$)/.test(node.type)) {
      refuse(`undeclared reference to '${node.type}'`, node);
    }
    for (const member of node.members) {
      const [field, type] = [String(literalOf(member.key)), this.item(member)];
      if (!isPatch) continue;
      if (!PATCH_FIELDS.includes(field)) refuse(`undefined field '${field}'`, member.key);
      if (field !== 'value') expectType(type, typeOf('string'), member.value);
    }
    return DYN;
  }

  private macro(node: NodeOf<'macro'>): Type {
    const subject = this.check(node.subject);
    const types = partsOf(subject, node);
    const outer = this.locals;
    const own = node.names.map((name, at) => [name, types[at] ?? DYN] as const);
    this.locals = new Map([...outer, ...own]);
    if (node.filter) this.expect(node.filter, BOOL);
    const type = this.macroResult(node, types[0] ?? DYN);
    this.locals = outer;
    return type;
  }

  private macroResult({ macro, body }: NodeOf<'macro'>, first: Type): Type {
    switch (macro) {
      case 'all':
      case 'exists':
      case 'existsOne':
        this.expect(body, BOOL);
        return BOOL;
      case 'filter':
      case 'sortBy':
        this.expect(body, macro === 'filter' ? BOOL : DYN);
        return typeOf('list', first);
      case 'transformList':
        return typeOf('list', this.check(body));
      case 'transformMap':
        return typeOf('map', first, this.check(body));
      case 'transformMapEntry':
        return this.expect(body, typeOf('map', DYN, DYN));
      case 'optMap':
        return optionalOf(this.check(body));
      case 'optFlatMap':
        return this.expect(body, optionalOf(DYN));
      case 'bind':
        return this.check(body);
    }
  }
}

function vet(node: Node, inspect: () => void): void {
  try {
    inspect();
  } catch (error) {
    if (!(error instanceof EvaluationError)) throw error;
    refuse(error.message, node);
  }
}

function memberOf(holder: Type, key: Type, dotted: boolean): Type | undefined {
  if (holder.name === 'map')
    return dotted || join(paramOf(holder), key) ? paramOf(holder, 1) : undefined;
  if (holder.name === 'list')
    return !dotted && join(key, typeOf('int')) ? paramOf(holder) : undefined;
  return /^(bool|u?int|double|string|bytes|null_type|type)$/.test(holder.name) ? undefined : DYN;
}

/** The types of a macro's variables. */
function partsOf(subject: Type, node: NodeOf<'macro'>): readonly Type[] {
  if (node.macro === 'bind') return [subject];
  if (node.macro === 'optMap' || node.macro === 'optFlatMap') {
    expectType(subject, optionalOf(DYN), node.subject);
    return subject.params;
  }
  if (subject.name === 'dyn' || subject.name === 'map') return subject.params;
  if (subject.name !== 'list') {
    const problem = 'cannot be range of a comprehension (must be list, map, or dynamic)';
    refuse(`expression of type '${typeText(subject)}' ${problem}`, node.subject);
  }
  return node.names.length === 2 ? [typeOf('int'), paramOf(subject)] : subject.params;
}
