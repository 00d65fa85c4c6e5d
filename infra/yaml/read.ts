import { readFileSync, statSync } from 'node:fs';
import type { Readable } from 'node:stream';
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  type Scalar,
  visit,
} from 'yaml';
import { copyJson } from '../../shared/json/values.ts';
import { InputError } from '../problems.ts';
import { type Path, readAsKubectl, type YamlDocument } from './kubectl.ts';

export type { Path, YamlDocument };

const MAX_LISTED_MISTAKES = 20;

const ENCODING_BY_MARK: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** UTF-8, or the UTF-16 that a byte-order mark announces, as PowerShell's `>` writes it. */
export function decodeText(bytes: Buffer): string {
  const encoding = ENCODING_BY_MARK[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  return new TextDecoder(encoding, { fatal: true }).decode(bytes);
}

export function readText(file: string, maxBytes: number): string {
  try {
    if (statSync(file).size > maxBytes) throw new Error(`it is larger than ${maxBytes} bytes`);
    return decodeText(readFileSync(file));
  } catch (error) {
    throw new InputError([{ file, message: `cannot be read: ${(error as Error).message}` }]);
  }
}

export async function readStream(input: Readable, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of input) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new Error(`it is larger than ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  return decodeText(Buffer.concat(chunks));
}

/** Every document that is not empty. '1.1' is kubectl's dialect, where `no` and `off` are booleans. */
export function parseYaml(text: string, file: string, version: '1.1' | '1.2'): YamlDocument[] {
  if (version === '1.2') return parseStandardYaml(text, file);
  const read = [...readAsKubectl(text)];
  const mistakes = read.filter((entry) => 'message' in entry).slice(0, MAX_LISTED_MISTAKES);
  if (mistakes.length > 0) throw new InputError(mistakes.map((found) => ({ ...found, file })));
  return read.filter((entry) => 'value' in entry);
}

function parseStandardYaml(text: string, file: string): YamlDocument[] {
  const lineCounter = new LineCounter();
  const lineAt = (offset: number) => lineCounter.linePos(offset).line;
  // YAML takes a lone CR for a line break, and the library does not.
  const documents = parseAllDocuments(text.replace(/\r\n?/g, '\n'), {
    version: '1.2',
    lineCounter,
    merge: true,
    intAsBigInt: true,
    prettyErrors: false,
    // The library compares each key with every earlier one.
    uniqueKeys: false,
    // To Kubernetes a date is a string.
    customTags: (tags) =>
      tags.filter((tag) => typeof tag === 'string' || !tag.tag.endsWith(':timestamp')),
  });
  const errors = documents
    .flatMap((document) => [...document.errors, ...repeatedKeys(document)])
    .slice(0, MAX_LISTED_MISTAKES);
  if (errors.length > 0) {
    throw new InputError(
      errors.map(({ pos, message }) => ({ file, line: lineAt(pos[0]), message })),
    );
  }
  return documents
    .map((document) => {
      const lineOf = (path: Path) => lineAt(offsetOf(document, path));
      try {
        return { value: narrowIntegers(copyJson(document.toJS())), lineOf };
      } catch (error) {
        throw new InputError([{ file, line: lineOf([]), message: (error as Error).message }]);
      }
    })
    .filter(({ value }) => value !== null);
}

function repeatedKeys(document: Document): { pos: [number]; message: string }[] {
  const repeated: Scalar[] = [];
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const key of items.map((pair) => pair.key).filter(isScalar)) {
        if (seen.has(key.value)) repeated.push(key);
        seen.add(key.value);
      }
    },
  });
  return repeated.map(({ range }) => ({
    pos: [range?.[0] ?? 0],
    message: 'Map keys must be unique',
  }));
}

function narrowIntegers(value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(narrowIntegers);
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key, narrowIntegers(member)]),
  );
}

function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    const child = childOf(isAlias(node) ? node.resolve(document) : node, step);
    if (!isNode(child?.key)) break;
    offset = child.key.range?.[0] ?? offset;
    node = child.value;
  }
  return offset;
}

function childOf(node: unknown, step: PropertyKey): { key: unknown; value: unknown } | undefined {
  if (isMap(node))
    return node.items.find(({ key }) => isScalar(key) && String(key.value) === String(step));
  const item = isSeq(node) ? node.items[Number(step)] : undefined;
  return { key: item, value: item };
}
