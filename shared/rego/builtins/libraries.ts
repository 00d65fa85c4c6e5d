// Two packages would take a function longer to load than all the rest of Rego's host. So each is
// a side file, which the compiler adds only for Rego that calls one of its built-ins.
import { compileFunction } from 'node:vm';
import type * as re2js from 're2js';
import type * as yaml from 'yaml';

interface Packages {
  readonly re2js: typeof re2js;
  readonly yaml: typeof yaml;
}

export type Libraries = <Name extends keyof Packages>(name: Name) => Packages[Name];

/** The package behind the host's built-ins of each prefix. */
export const LIBRARY_OF: Readonly<Record<string, keyof Packages>> = {
  'regex.': 're2js',
  'yaml.': 'yaml',
};

export function libraryFile(name: keyof Packages): string {
  return `rego-${name}.cjs`;
}

export function librariesIn(file: (name: string) => Uint8Array): Libraries {
  const loaded: Partial<Packages> = {};
  return (name) => {
    loaded[name] ??= load(Buffer.from(file(libraryFile(name))).toString(), name);
    return loaded[name] as Packages[typeof name];
  };
}

function load<Exports>(code: string, filename: string): Exports {
  const module = { exports: {} as Exports };
  compileFunction(code, ['module', 'exports', 'require'], { filename })(
    module,
    module.exports,
    process.getBuiltinModule,
  );
  return module.exports;
}
