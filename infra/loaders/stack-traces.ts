// Policies are compiled together, so a stack trace names one script for all of them.
import { resolve } from 'node:path';
import type { Compiled } from '../compiler/compile.ts';
import { packagePath } from '../package-root.ts';

/** For each script, the lines at which its files begin. */
const scripts = new Map<string, { readonly line: number; readonly file: string }[]>();

/** The name under which this code is to be run. */
export function nameForStacks({ code, inputs }: Compiled): string {
  const name = `compiled-policies-${scripts.size}`;
  // esbuild heads each file's code with its path.
  const starts = code.split('\n').flatMap((text, at) => {
    const input = text.startsWith('// ') && text.slice('// '.length);
    return input && Object.hasOwn(inputs, input) ? { line: at + 1, file: resolve(input) } : [];
  });
  scripts.set(name, starts);
  return name;
}

/** If a policy's code is running, its outermost file that is not a library's. */
export function policyFileIn(stack: string): string | undefined {
  const files = [...stack.matchAll(/(compiled-policies-\d+):(\d+)/g)].flatMap(
    ([, name = '', line]) =>
      scripts.get(name)?.findLast((start) => start.line <= Number(line))?.file ?? [],
  );
  const shared = packagePath('shared/');
  const isOwn = (file: string) => !file.includes('node_modules') && !file.startsWith(shared);
  return files.findLast(isOwn) ?? files.at(-1);
}
