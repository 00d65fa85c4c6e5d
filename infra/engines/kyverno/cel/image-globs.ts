// The globs of `matchImageReferences`, in which `*` also matches `/` and `:`.
import { problemOfPrefix } from '../../../../shared/kubernetes/image-prefix.ts';

const TOKEN = /\\.|\[[^\]]+\]|\*+|./gs;
const SPECIAL: Record<string, string> = { '?': '.', '{': '(?:', '}': ')' };

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** In RE2 syntax. */
export function patternOf(glob: string): string {
  let depth = 0;
  return glob.replace(TOKEN, (token) => {
    if (token === '{') depth++;
    if (token === '}') depth--;
    if (token.startsWith('*')) return '.*';
    if (token.startsWith('[') && token.length > 1) return token.replace(/^\[!/, '[^');
    if (token === ',' && depth > 0) return '|';
    return SPECIAL[token] ?? escaped(token.slice(-1));
  });
}

/** The `host/path` below which all of its images are, if it names a host. */
export function registryOf(glob: string): string | undefined {
  const [fixed = ''] = glob.split(/[*?[{\\]/);
  const folder = fixed.slice(0, Math.max(fixed.lastIndexOf('/'), 0));
  return [folder, `docker.io/${folder}`].find((prefix) => folder && !problemOfPrefix(prefix));
}
