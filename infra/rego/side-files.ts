import { wasm } from '../../shared/rego/abi.ts';
import { LIBRARY_OF, librariesIn, libraryFile } from '../../shared/rego/builtins/libraries.ts';
import { Instance } from '../../shared/rego/instance.ts';
import { WASM_FILE } from '../../shared/rego/program.ts';
import { compile } from '../compiler/compile.ts';
import { packagePath } from '../package-root.ts';
import { withRedirects } from './redirect.ts';

/** What a function needs to run the module that `opa` built. */
export function sideFilesOf(built: Uint8Array): Map<string, Uint8Array> {
  const module = withRedirects(built);
  const files = new Map<string, Uint8Array>([[WASM_FILE, module]]);
  // Starting it also proves, before it is deployed, that the host has all that it asks for.
  const { builtinNames } = new Instance(
    new wasm.Module(module),
    librariesIn(() => Buffer.of()),
  );
  for (const [prefix, name] of Object.entries(LIBRARY_OF)) {
    if (!builtinNames.some((builtin) => builtin.startsWith(prefix))) continue;
    const stdin = { contents: `export * from '${name}';`, resolveDir: packagePath('.') };
    const { code } = compile({ stdin, format: 'cjs', minify: true, lineLimit: 500 });
    files.set(libraryFile(name), Buffer.from(code));
  }
  return files;
}
