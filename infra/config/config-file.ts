import { dirname, resolve } from 'node:path';
import { InputError } from '../problems.ts';
import type { Piece } from '../yaml/kubectl.ts';
import { positionIn } from '../yaml/position.ts';
import { parseYaml, readText, type YamlDocument } from '../yaml/read.ts';
import type { Source } from './plan.ts';

export const DEFAULT_CONFIG_FILE = 'gatehouse.yaml';
const MAX_CONFIG_BYTES = 1_000_000;

/** The file's one document, unchecked. */
export function readConfigFile(file: string): YamlDocument & Piece {
  const text = readText(file, MAX_CONFIG_BYTES);
  // YAML 1.2, so that `mode: off` is the word and not a boolean.
  const [document, extra] = parseYaml(text, file, '1.2');
  if (!document)
    throw new InputError([{ file, message: 'is empty; it needs a name and functions' }]);
  if (extra) {
    throw new InputError([
      { file, line: extra.lineOf([]), message: 'a second document starts here; keep one' },
    ]);
  }
  return { ...document, text, line: 1 };
}

/** Where the paths in a config file lead from, and where its mistakes are. */
export function sourceOf(file: string, document: YamlDocument & Piece): Source {
  return {
    baseDir: dirname(resolve(file)),
    locate: (path, offset) => ({ file, ...positionIn(document, path, offset) }),
  };
}
