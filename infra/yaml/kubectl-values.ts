import {
  isAlias,
  isMap,
  isScalar,
  isSeq,
  type LineCounter,
  type ParsedNode,
  type Scalar,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import {
  copyJson,
  isRecord,
  type Json,
  type JsonObject,
  MAX_NESTING,
} from '../../shared/json/values.ts';
import { keyOf, plainScalar, taggedScalar } from './kubectl-scalars.ts';
import { movedTo, type Outline, outlineAt, outlineOf } from './outline.ts';

export class YamlMistake extends Error {
  readonly offset: number;

  constructor(message: string, offset: number) {
    super(message);
    this.offset = offset;
  }
}

export interface ReadValue {
  readonly value: Json;
  readonly outline: Outline;
}

interface Built extends ReadValue {
  /** Roughly its bytes as JSON, with every alias written out. */
  readonly size: number;
}

/** The items that a collection has so far. */
interface Growing<Value, Members> {
  readonly line: number;
  readonly value: Value;
  readonly members: Members;
  size: number;
}
type GrowingList = Growing<Json[], Outline[]>;
type GrowingMap = Growing<JsonObject, Map<string, Outline>>;

/** The largest request that an API server takes. */
const MAX_ALIASED_BYTES = 3 * 1024 * 1024;
const BYTES_PER_NODE = 8;
const ORDINARY_PROPERTY = { writable: true, enumerable: true, configurable: true };

/** Turns one document into JSON as kubectl does. It takes the parts in the order of the text. */
export class ValueBuilder {
  readonly #lines: LineCounter;
  readonly #anchors = new Map<string, Built | undefined>();
  /** By the token of a collection whose first items came early. */
  readonly #lists = new Map<unknown, GrowingList>();
  readonly #maps = new Map<unknown, GrowingMap>();
  #aliasedBytes = 0;

  constructor(lines: LineCounter) {
    this.#lines = lines;
  }

  /** Takes the items of `node` as the next ones of the collection that `token` will become. */
  addFinished(token: object, node: ParsedNode | null, depth: number): void {
    if (isMap(node)) this.#maps.set(token, this.#growMap(token, node, depth + 1));
    if (isSeq(node)) this.#lists.set(token, this.#growList(token, node, depth + 1));
  }

  document(root: ParsedNode | null): ReadValue {
    const { value, outline } = this.#build(root, 1);
    // Until now, aliases have shared their anchor's value.
    return { value: this.#aliasedBytes > 0 ? copyJson(value) : value, outline };
  }

  #lineOf(node: ParsedNode | null): number {
    return this.#lines.linePos(node?.range[0] ?? 0).line;
  }

  #build(node: ParsedNode | null, depth: number): Built {
    if (!node) return { value: null, outline: 1, size: BYTES_PER_NODE };
    const [offset] = node.range;
    if (depth > MAX_NESTING) throw new YamlMistake(`is nested over ${MAX_NESTING} deep`, offset);
    if (isAlias(node)) return placed(this.#follow(node.source, offset), this.#lineOf(node));
    // Until it is complete, an alias to it would be a cycle.
    if (node.anchor) this.#anchors.set(node.anchor, undefined);
    const built = isScalar(node) ? this.#scalar(node) : this.#collection(node, depth + 1);
    if (node.anchor) this.#anchors.set(node.anchor, built);
    return built;
  }

  #follow(name: string, offset: number): Built {
    const target = this.#anchors.get(name);
    if (!target) {
      const message =
        'this alias follows no complete anchor in its document; if it is text, quote it';
      throw new YamlMistake(message, offset);
    }
    this.#aliasedBytes += target.size;
    if (this.#aliasedBytes > MAX_ALIASED_BYTES) {
      throw new YamlMistake('aliases expand to over 3 MiB, more than an API server takes', offset);
    }
    return target;
  }

  #scalar(node: Scalar.Parsed): Built {
    const { source, tag, type } = node;
    const value = at(node, () => {
      if (tag) return taggedScalar(source, tag);
      return type === 'PLAIN' ? plainScalar(source) : source;
    });
    return { value, outline: this.#lineOf(node), size: BYTES_PER_NODE + source.length };
  }

  #collection(node: YAMLMap.Parsed | YAMLSeq.Parsed, depth: number): Built {
    const token = node.srcToken;
    const { line, value, members, size } = isMap(node)
      ? this.#growMap(token, node, depth)
      : this.#growList(token, node, depth);
    this.#maps.delete(token);
    this.#lists.delete(token);
    // A list that has grown has room to spare, and a copy has none.
    const fitted = Array.isArray(value) ? value.slice() : value;
    return { value: fitted, outline: outlineOf(line, members), size };
  }

  #growList(token: unknown, node: YAMLSeq.Parsed, depth: number): GrowingList {
    const list = this.#lists.get(token) ?? this.#start<Json[], Outline[]>(node, [], []);
    for (const item of node.items) {
      const { value, outline, size } = this.#build(item as ParsedNode, depth);
      list.value.push(value);
      list.members.push(outline);
      list.size += size;
    }
    return list;
  }

  #growMap(token: unknown, node: YAMLMap.Parsed, depth: number): GrowingMap {
    const map: GrowingMap = this.#maps.get(token) ?? this.#start(node, {}, new Map());
    for (const pair of node.items) {
      const key = this.#build(pair.key, depth);
      const member = placed(this.#build(pair.value, depth), this.#lineOf(pair.key));
      const name = at(pair.key, () => keyOf(key.value));
      // What comes later wins, be it a repeated key or a merge.
      const merges = isScalar(pair.key) && pair.key.type === 'PLAIN' && name === '<<';
      if (merges) at(pair.key, () => merge(map, member));
      else put(map, name, member);
      map.size += name.length + member.size;
    }
    return map;
  }

  #start<Value, Members>(node: ParsedNode, value: Value, members: Members) {
    return { line: this.#lineOf(node), value, members, size: BYTES_PER_NODE };
  }
}

function placed({ value, outline, size }: Built, line: number): Built {
  const isCollection = typeof value === 'object' && value !== null;
  return { value, outline: isCollection ? movedTo(line, outline) : line, size };
}

function put(map: GrowingMap, name: string, { value, outline }: ReadValue): void {
  // Assigning to `__proto__` would set the prototype, unless there is such a property already.
  if (name === '__proto__') Object.defineProperty(map.value, name, ORDINARY_PROPERTY);
  map.value[name] = value;
  map.members.set(name, outline);
}

/** In a list of maps to merge, the first wins. */
function merge(map: GrowingMap, merged: ReadValue): void {
  const sources = Array.isArray(merged.value)
    ? merged.value.map((value, at) => ({ value, outline: outlineAt(merged.outline, String(at)) }))
    : [merged];
  for (const { value: source, outline } of sources.toReversed()) {
    if (!isRecord(source)) throw new Error('<< merges a map or a list of maps');
    for (const [name, value] of Object.entries(source)) {
      put(map, name, { value, outline: outlineAt(outline, name) });
    }
  }
}

function at<T>(node: ParsedNode | null, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new YamlMistake((error as Error).message, node?.range[0] ?? 0);
  }
}
