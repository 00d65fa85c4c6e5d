import { type Dirent, existsSync, readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { InputError, type Problem, STANDARD_INPUT } from '../problems.ts';
import { decodeText, readText } from '../yaml/read.ts';

export interface Source {
  readonly file: string;
  readonly text: string;
  /** It was found in a folder, so it may well be something other than a manifest. */
  readonly found: boolean;
}

export interface Sources {
  readonly sources: Source[];
  readonly problems: Problem[];
  /** Folders of Helm templates, which are not YAML until they are rendered. */
  readonly unrendered: string[];
}

const MAX_SOURCE_BYTES = 100_000_000;
const MANIFEST_NAME = /\.(ya?ml|json)$/i;
const LEFT_OUT_FOLDER = /^(\..*|node_modules|cdk\.out)$/;

/** Reads files, the manifest files under folders and, for `-`, standard input. Each is read once. */
export async function readSources(paths: readonly string[], input: Readable): Promise<Sources> {
  const result: Sources = { sources: [], problems: [], unrendered: [] };
  const seen = new Set<string>();
  const named = new Set(paths.map((path) => resolve(path)));

  async function attempt(file: string, read: () => Promise<void>) {
    await read().catch((error: Error) => {
      const unread = [{ file, message: `cannot be read: ${error.message}` }];
      result.problems.push(...(error instanceof InputError ? error.problems : unread));
    });
  }

  async function visit(path: string) {
    const absolute = resolve(path);
    if (seen.has(absolute)) return;
    seen.add(absolute);
    if (!statSync(path).isDirectory()) {
      const text = readText(path, MAX_SOURCE_BYTES);
      result.sources.push({ file: path, text, found: !named.has(absolute) });
      return;
    }
    const entries = readdirSync(path, { withFileTypes: true }).filter(isWorthVisiting);
    for (const name of entries.map((entry) => entry.name).sort()) {
      const child = join(path, name);
      const isTemplates = name === 'templates' && existsSync(join(path, 'Chart.yaml'));
      if (isTemplates) result.unrendered.push(child);
      else await attempt(child, () => visit(child));
    }
  }

  async function readInput() {
    const text = decodeText(await readUpToLimit(input));
    result.sources.push({ file: STANDARD_INPUT, text, found: false });
  }

  for (const path of new Set(paths)) {
    if (path === '-') await attempt(STANDARD_INPUT, readInput);
    else await attempt(path, () => visit(path));
  }
  return result;
}

/** A link to a folder counts as a file, so that no walk can go in circles. */
function isWorthVisiting(entry: Dirent): boolean {
  return entry.isDirectory() ? !LEFT_OUT_FOLDER.test(entry.name) : MANIFEST_NAME.test(entry.name);
}

async function readUpToLimit(input: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of input) {
    bytes += chunk.length;
    if (bytes > MAX_SOURCE_BYTES) throw new Error(`it is larger than ${MAX_SOURCE_BYTES} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
