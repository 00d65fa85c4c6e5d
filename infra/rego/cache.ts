import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';

const DIGEST_BYTES = 32;

/**
 * What `make` gave for the same key before, on this machine. An entry appears whole or not at all,
 * so runs may share the folder, and starts with its digest, so a damaged one is made again.
 */
export function cached(key: readonly unknown[], make: () => Buffer): Buffer {
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'gatehouse', 'rego');
  const file = join(folder, digestOf(JSON.stringify(key)).toString('hex'));
  const found = read(file);
  if (found) return found;
  const content = make();
  write(file, content);
  return content;
}

function digestOf(content: string | Buffer): Buffer {
  return createHash('sha256').update(content).digest();
}

function read(file: string): Buffer | undefined {
  try {
    const entry = readFileSync(file);
    const content = entry.subarray(DIGEST_BYTES);
    return digestOf(content).equals(entry.subarray(0, DIGEST_BYTES)) ? content : undefined;
  } catch {
    return undefined;
  }
}

function write(file: string, content: Buffer): void {
  const draft = `${file}.${randomUUID()}`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    try {
      writeFileSync(draft, Buffer.concat([digestOf(content), content]));
      renameSync(draft, file);
    } finally {
      rmSync(draft, { force: true });
    }
  } catch {
    // A cache that cannot be written costs only time.
  }
}
