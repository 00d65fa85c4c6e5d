// Follows `input` and `data` from `violation` through variables, imports, rules and functions.
import { isPath, type Origin, type Path, Paths, UNKNOWN } from './origins.ts';
import { type ParsedSource, placeOf } from './parse.ts';
import { type Facts, factsOf, variablesIn } from './scope.ts';
import {
  type Closure,
  type Expression,
  importsOf,
  isTerm,
  namesOf,
  partsOf,
  type Rule,
  type Term,
  walk,
} from './syntax.ts';

type Origins = readonly Origin[];

interface Scope {
  readonly source: ParsedSource;
  readonly outer?: Scope;
  readonly facts?: Facts;
  readonly values: Map<string, Origins>;
}

interface NamedRule {
  /** From `data`. */
  readonly names: readonly string[];
  readonly rule: Rule;
  readonly source: ParsedSource;
}

/** The paths into `input` and `data.inventory` that the first source's `violation` may read. */
export function pathsRead(sources: readonly ParsedSource[]): Path[] {
  return new Flow(sources).read();
}

class Flow {
  readonly #paths = new Paths();
  readonly #rules: readonly NamedRule[];
  readonly #results = new Map<string, Origins>();

  constructor(sources: readonly ParsedSource[]) {
    this.#rules = sources.flatMap((source) =>
      (source.module.rules ?? []).map((rule) => {
        const names = [...namesOf(source.module.package.path), ...namesOf(rule.head.ref)];
        return { names, rule, source };
      }),
    );
    const main = namesOf(sources[0]?.module.package.path ?? []);
    this.#paths.use(this.#document([...main, 'violation'], []));
  }

  read(): Path[] {
    return this.#paths.read();
  }

  /** The value of the rules at, above or below `names`. */
  #document(names: readonly string[], args: readonly Origins[]): Origins {
    const id = JSON.stringify([names, args]);
    const known = this.#results.get(id);
    if (known) return known;
    this.#results.set(id, UNKNOWN);
    const results = this.#rulesAlong(names).flatMap(({ names: own, rule, source }) => {
      const values = this.#rule(rule, source, args);
      if (own.length === names.length) return values;
      this.#paths.use(values);
      return UNKNOWN;
    });
    this.#results.set(id, results.length > 0 ? [...new Set(results)] : UNKNOWN);
    return this.#results.get(id) ?? UNKNOWN;
  }

  #rulesAlong(names: readonly string[]): NamedRule[] {
    return this.#rules.filter((rule) =>
      rule.names.every((name, at) => name === (names[at] ?? name)),
    );
  }

  #rule(
    { head, body, else: otherwise }: Rule,
    source: ParsedSource,
    args: readonly Origins[],
  ): Origins {
    const scope = this.#body(body, { source, values: this.#bind(head.args ?? [], args) });
    const keys = [...head.ref.slice(namesOf(head.ref).length), ...(head.key ? [head.key] : [])];
    const value = head.value ? this.#term(head.value, scope) : UNKNOWN;
    this.#useAll(keys, scope);
    if (keys.length > 0) this.#paths.use(value);
    const fallback = otherwise ? this.#rule(otherwise, source, args) : [];
    return [...(keys.length > 0 ? UNKNOWN : value), ...fallback];
  }

  #bind(parameters: readonly Term[], args: readonly Origins[]): Map<string, Origins> {
    const values = new Map<string, Origins>();
    for (const [at, parameter] of parameters.entries()) {
      const given = args[at] ?? UNKNOWN;
      const isName = parameter.type === 'var' && !values.has(parameter.value);
      if (!isName) this.#paths.use(given);
      for (const name of variablesIn(parameter)) values.set(name, isName ? given : UNKNOWN);
    }
    return values;
  }

  #body(body: readonly Expression[], outer: Scope): Scope {
    const facts = factsOf(
      body,
      (name) => this.#owner(name, outer) !== undefined || this.#global(name, outer) !== undefined,
    );
    const scope: Scope = { source: outer.source, outer, facts, values: new Map() };
    for (const name of facts.definitions.keys()) this.#variable(name, scope);
    for (const expression of body) {
      const { terms, with: replacements = [] } = expression;
      this.#useAll(
        replacements.map(({ value }) => value),
        scope,
      );
      if (facts.defining.has(expression)) continue;
      if (Array.isArray(terms)) this.#paths.use(this.#call(terms, scope));
      else if ('body' in terms) this.#closure(terms, scope);
      else this.#useAll(terms, scope);
    }
    return scope;
  }

  #closure({ body, term, key, value, domain }: Closure, outer: Scope): void {
    this.#useAll(domain, outer);
    const own = domain ? variablesIn([key, value]) : [];
    const values = new Map(own.map((name) => [name, UNKNOWN]));
    this.#useAll([term, key, value], this.#body(body, { source: outer.source, outer, values }));
  }

  #useAll(tree: unknown, scope: Scope): void {
    walk(tree, (node) => {
      if ('terms' in node && Array.isArray(node.terms))
        this.#paths.use(this.#call(node.terms, scope));
      else if (isTerm(node)) this.#paths.use(this.#term(node, scope));
      else return true;
      return false;
    });
  }

  #term(term: Term, scope: Scope): Origins {
    switch (term.type) {
      case 'string':
        return [term.value];
      case 'var':
      case 'ref':
        return this.#reference(partsOf(term), scope);
      case 'call':
        return this.#call(term.value, scope);
      case 'array':
      case 'set':
        return [{ items: term.value.flatMap((item) => this.#escaping(item, scope)) }];
      case 'arraycomprehension':
      case 'setcomprehension':
      case 'objectcomprehension':
        this.#closure(term.value, scope);
        return UNKNOWN;
      default:
        this.#useAll(term.value, scope);
        return UNKNOWN;
    }
  }

  /** Only texts are followed into a collection. */
  #escaping(term: Term, scope: Scope): Origins {
    const origins = this.#term(term, scope);
    this.#paths.use(origins);
    return origins.map((origin) => (typeof origin === 'string' ? origin : undefined));
  }

  #reference(written: readonly Term[], scope: Scope): Origins {
    const place = placeOf(scope.source, written[0]?.location);
    const parts = this.#expanded(written, scope);
    const names = namesOf(parts);
    const [head] = parts;
    let origins = UNKNOWN;
    let taken = 1;
    if (names[0] === 'data' && names[1] !== 'inventory') {
      const shortest = Math.min(...this.#rulesAlong(names).map((rule) => rule.names.length));
      taken = Math.min(names.length, shortest);
      origins = this.#document(names.slice(0, taken), []);
    } else if (head?.type !== 'var') origins = head ? this.#term(head, scope) : UNKNOWN;
    else if (this.#owner(head.value, scope) || (head.value !== 'data' && head.value !== 'input')) {
      origins = this.#variable(head.value, scope);
    } else origins = [this.#paths.at([head.value], place)];
    for (const key of parts.slice(taken)) {
      origins = this.#paths.step(origins, this.#term(key, scope), place);
    }
    return origins;
  }

  /** With an import's or a rule's name written out from its root. */
  #expanded(parts: readonly Term[], scope: Scope): readonly Term[] {
    const [head, ...rest] = parts;
    if (head?.type !== 'var' || this.#owner(head.value, scope)) return parts;
    return [...(this.#global(head.value, scope) ?? [head]), ...rest];
  }

  #global(name: string, { source: { module } }: Scope): readonly Term[] | undefined {
    const imported = importsOf(module).get(name);
    if (imported) return partsOf(imported);
    if (name === 'input' || name === 'data') return [{ type: 'var', value: name }];
    const parts: Term[] = [...module.package.path, { type: 'string', value: name }];
    const names = namesOf(parts);
    return this.#rulesAlong(names).some((rule) => rule.names.length >= names.length)
      ? parts
      : undefined;
  }

  #owner(name: string, scope: Scope | undefined): Scope | undefined {
    if (!scope) return undefined;
    const { values, facts, outer } = scope;
    const isOwn = values.has(name) || facts?.declared.has(name) || facts?.definitions.has(name);
    return isOwn ? scope : this.#owner(name, outer);
  }

  #variable(name: string, from: Scope): Origins {
    const scope = this.#owner(name, from) ?? from;
    const definition = scope.facts?.definitions.get(name);
    if (definition && !scope.values.has(name)) {
      // Until it is known, since `a = b; b = a` is legal.
      scope.values.set(name, UNKNOWN);
      const origins = this.#term(definition, scope);
      scope.values.set(
        name,
        origins.map((origin) => this.#narrowed(origin, name, scope)),
      );
    }
    const origins = scope.values.get(name) ?? UNKNOWN;
    const constant = from.facts?.constants.get(name) ?? scope.facts?.constants.get(name);
    if (constant === undefined) return origins;
    this.#paths.use(origins);
    return [constant];
  }

  /** `other.kind == "Service"` says where in the inventory `other` is. */
  #narrowed(origin: Origin, name: string, { facts }: Scope): Origin {
    if (!isPath(origin) || origin.keys[1] !== 'inventory') return origin;
    const { keys } = origin;
    if (keys.length !== (keys[2] === 'cluster' ? 6 : 7) || typeof keys[2] !== 'string')
      return origin;
    const [groupVersion, kind] = ['apiVersion', 'kind'].map((field) =>
      facts?.constants.get(`${name}.${field}`),
    );
    const known = keys.with(-3, groupVersion ?? keys.at(-3)).with(-2, kind ?? keys.at(-2));
    return this.#paths.replace(origin, known);
  }

  #call([operator, ...operands]: readonly Term[], scope: Scope): Origins {
    const names = namesOf(this.#expanded(operator ? partsOf(operator) : [], scope));
    const args = operands.map((operand) => this.#term(operand, scope));
    if (names[0] === 'data') {
      // An operand past the parameters receives the result.
      const arity = this.#rulesAlong(names)[0]?.rule.head.args?.length ?? 0;
      const result = this.#document(names, args.slice(0, arity));
      if (args.length > arity) this.#paths.use([...result, ...args.slice(arity).flat()]);
      return result;
    }
    const [object, , fallback] = args;
    const key = operands[1];
    if (names.join('.') === 'object.get' && object && fallback && key) {
      const place = placeOf(scope.source, operator?.location);
      const keys = key.type === 'array' ? key.value : [key];
      const step = (found: Origins, each: Term) =>
        this.#paths.step(found, this.#term(each, scope), place);
      // Any other key may be a list of keys, which would lead deeper.
      if (key.type === 'array' || key.type === 'string')
        return [...keys.reduce(step, object), ...fallback];
    }
    this.#paths.use(args.flat());
    return UNKNOWN;
  }
}
