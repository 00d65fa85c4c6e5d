import { CompileError } from '../values/errors.ts';
import { double, int, UINT, type Value } from '../values/value.ts';
import { expand } from './macros.ts';
import { syntaxError, type Token, tokenize } from './tokens.ts';
import { dottedName, type Item, type Member, type Node } from './tree.ts';

/** The API server's limits. */
const MOST_CODE_POINTS = 100_000;
export const MOST_DEPTH = 250;

const KEYWORDS = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
]);
/** These may name a field, as in `metadata.namespace`, but no variable. */
const RESERVED =
  /^(as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;
const PRECEDENCE = [
  ['<', '<=', '>', '>=', '==', '!=', 'in'],
  ['+', '-'],
  ['*', '/', '%'],
];

/** `functions` tells `sets.contains(…)` from a method of a variable named `sets`. */
export function parse(source: string, functions: { has(name: string): boolean }): Node {
  if (source.length > 2 * MOST_CODE_POINTS || [...source].length > MOST_CODE_POINTS) {
    throw new CompileError(`an expression may have ${MOST_CODE_POINTS} characters`, 0);
  }
  return new Parser(source, functions).whole();
}

class Parser {
  private readonly tokens: readonly Token[];
  private readonly end: Token;
  private position = 0;
  private depth = 0;

  constructor(
    source: string,
    private readonly functions: { has(name: string): boolean },
  ) {
    this.tokens = tokenize(source);
    this.end = { is: 'end', text: '', at: source.trimEnd().length };
  }

  whole(): Node {
    const node = this.expression();
    return this.next.is === 'end' ? node : this.unexpected('an operator');
  }

  private get next(): Token {
    return this.tokens[this.position] ?? this.end;
  }

  private take(): Token {
    return this.tokens[this.position++] ?? this.end;
  }

  private accept(text: string): boolean {
    return this.next.text === text && Boolean(this.take());
  }

  private expect(text: string): void {
    if (!this.accept(text)) this.unexpected(`'${text}'`);
  }

  private unexpected(wanted: string): never {
    const { is, text, at } = this.next;
    const found = is === 'end' ? 'the end' : `'${text.slice(0, 40)}'`;
    return syntaxError(`expected ${wanted} but found ${found}`, at);
  }

  private expression(): Node {
    if (this.depth++ > MOST_DEPTH) syntaxError('nested too deeply', this.next.at);
    let node = this.logic('||');
    const { at } = this.next;
    if (this.accept('?')) {
      const ifTrue = this.logic('||');
      this.expect(':');
      node = { is: 'choice', at, condition: node, ifTrue, ifFalse: this.expression() };
    }
    this.depth--;
    return node;
  }

  private logic(operator: '&&' | '||'): Node {
    const term = () => (operator === '||' ? this.logic('&&') : this.binary(0));
    const first = term();
    const { at } = this.next;
    const terms = [first];
    while (this.accept(operator)) terms.push(term());
    return terms.length === 1 ? first : { is: 'logic', at, operator, terms };
  }

  private binary(level: number): Node {
    const operators = PRECEDENCE[level];
    if (!operators) return this.unary();
    let node = this.binary(level + 1);
    while (operators.includes(this.next.text)) {
      const { text, at } = this.take();
      const args = [node, this.binary(level + 1)];
      node = { is: 'call', at, name: text === 'in' ? '@in' : `_${text}_`, isMethod: false, args };
    }
    return node;
  }

  private unary(): Node {
    const { text, at } = this.next;
    if ((text !== '!' && text !== '-') || this.isNegativeNumber()) return this.member();
    let count = 0;
    while (this.accept(text)) count++;
    const operand = this.member();
    if (count % 2 === 0) return operand;
    return { is: 'call', at, name: `${text}_`, isMethod: false, args: [operand] };
  }

  private isNegativeNumber(): boolean {
    const after = this.tokens[this.position + 1];
    return this.next.text === '-' && after?.is === 'number' && !/u$/i.test(after.text);
  }

  private member(): Node {
    for (let node = this.primary(); ; ) {
      const { at, text } = this.next;
      const type = text === '{' && dottedName(node);
      if (this.accept('.')) node = this.selection(node, at);
      else if (this.accept('[')) {
        const { value: key, optional } = this.item();
        this.expect(']');
        node = { is: 'access', at, operand: node, key, dotted: false, optional };
      } else if (type && this.accept('{')) {
        node = { is: 'struct', at, type, members: this.members(() => this.field()) };
      } else return node;
    }
  }

  private selection(operand: Node, at: number): Node {
    const optional = this.accept('?');
    const key = this.field();
    const open = this.next.at;
    if (optional || !this.accept('(')) {
      return { is: 'access', at, operand, key, dotted: true, optional };
    }
    const qualified = `${dottedName(operand) ?? ''}.${key.value}`;
    const isMethod = !this.functions.has(qualified);
    const args = isMethod ? [operand, ...this.arguments()] : this.arguments();
    return expand({ is: 'call', at: open, name: isMethod ? key.value : qualified, isMethod, args });
  }

  private field(): Node & { value: string } {
    const { is, text, at } = this.next;
    if (is !== 'word' || KEYWORDS.has(text) || text === 'in') this.unexpected('a name');
    return { is: 'literal', at, value: this.take().text };
  }

  private primary(): Node {
    const { is, text, at } = this.next;
    if (is === 'number' || this.isNegativeNumber()) {
      const sign = this.accept('-') ? -1 : 1;
      return { is: 'literal', at, value: numberFrom(this.take(), sign) };
    }
    if (is === 'quoted' || KEYWORDS.has(text)) {
      return { is: 'literal', at, value: this.take().value ?? KEYWORDS.get(text) ?? null };
    }
    if (this.accept('[')) return { is: 'list', at, items: this.until(']', () => this.item()) };
    if (this.accept('{')) return { is: 'map', at, members: this.members(() => this.expression()) };
    if (this.accept('(')) {
      const inner = this.expression();
      this.expect(')');
      return inner;
    }
    return is === 'word' || this.accept('.') ? this.nameOrCall() : this.unexpected('a value');
  }

  private nameOrCall(): Node {
    const { value: name, at } = this.field();
    if (RESERVED.test(name)) throw new CompileError(`reserved identifier: ${name}`, at);
    const open = this.next.at;
    if (!this.accept('(')) return { is: 'name', at, name };
    return expand({ is: 'call', at: open, name, isMethod: false, args: this.arguments() });
  }

  private arguments(): Node[] {
    if (this.accept(')')) return [];
    const args = [this.expression()];
    while (this.accept(',')) args.push(this.expression());
    this.expect(')');
    return args;
  }

  private item(): Item {
    return { optional: this.accept('?'), value: this.expression() };
  }

  private members(readKey: () => Node): Member[] {
    return this.until('}', () => {
      const [optional, key] = [this.accept('?'), readKey()];
      this.expect(':');
      return { optional, key, value: this.expression() };
    });
  }

  /** A last comma is allowed, even with nothing before it. */
  private until<T>(closing: string, read: () => T): T[] {
    const items: T[] = [];
    if (!this.accept(',')) {
      while (this.next.text !== closing) {
        items.push(read());
        if (!this.accept(',')) break;
      }
    }
    this.expect(closing);
    return items;
  }
}

function numberFrom({ text, at }: Token, sign: number): Value {
  if (/u$/i.test(text)) {
    const value = BigInt(text.slice(0, -1));
    return value < 2n ** 64n ? UINT.of(value) : syntaxError('invalid uint literal', at);
  }
  if (/^(0x|\d+$)/.test(text)) {
    const value = BigInt(sign) * BigInt(text);
    return BigInt.asIntN(64, value) === value ? int(value) : syntaxError('invalid int literal', at);
  }
  const value = sign * Number(text);
  return Number.isFinite(value) ? double(value) : syntaxError('invalid double literal', at);
}
