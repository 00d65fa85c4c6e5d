// What a command imports is most of the time that it takes to start.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { NODE_FLAGS } from '../../../infra/cli/relaunch.ts';
import { packagePath } from '../../../infra/package-root.ts';
import { configFile, folderWith } from '../../harness/files.ts';
import { pod } from '../../harness/objects.ts';
import { gatehouse, run, throughTsx } from '../../harness/processes.ts';

const RECORDER = {
  'register.mjs':
    "import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);",
  'hooks.mjs': `import { appendFileSync } from 'node:fs';
    export function load(url, context, next) {
      appendFileSync(new URL('imported', import.meta.url), url + '\\n');
      return next(url, context);
    }`,
};
const LIGHT_PACKAGES = ['commander', 'esbuild', 'lossless-json', 'yaml', 'zod'];
const HEAVY_FOLDERS =
  /^(infra\/(engines\/\w+|aws|rego|gateway|artifacts)|shared\/(cel|kyverno|gatekeeper|rego|admission-policies|signatures|registry))\//;

test("`check` imports no SDK, CDK, cluster client, CEL or engine for `init`'s config", async () => {
  const dir = folderWith(RECORDER);
  const [flag, tsx, main] = throughTsx('infra/cli/main.ts');
  const node = [...NODE_FLAGS, flag, tsx, flag, pathToFileURL(join(dir, 'register.mjs')).href];
  const cwd = packagePath('infra/init/template');
  const { code } = await run(process.execPath, [...node, main, 'check', 'manifests'], { cwd });
  expect(code).toBe(0);

  const urls = readFileSync(join(dir, 'imported'), 'utf8').trim().split('\n');
  const packages = urls.flatMap((url) => /.*node_modules\/([^/]+)/.exec(url)?.[1] ?? []);
  expect(packages).toContain('zod');
  expect(LIGHT_PACKAGES).toEqual(expect.arrayContaining([...new Set(packages)]));
  const own = urls.map((url) => url.replace(pathToFileURL(packagePath('./')).href, ''));
  expect(own).toContain('infra/cli/commands/check.ts');
  expect(own.filter((file) => HEAVY_FOLDERS.test(file))).toEqual([]);
});

test("CEL is there for match conditions that only a policy's code declares", async () => {
  const config = configFile(
    { functions: { own: { use: './own.ts' } } },
    {
      'own.ts': `import { defineValidator, Pod } from 'gatehouse';
        export default defineValidator({
          on: [Pod],
          matchConditions: [{ name: 'web', expression: "object.metadata.name == 'web'" }],
          validate: ({ deny }) => void deny('', 'is refused'),
        });`,
    },
  );
  const input = JSON.stringify(pod('web')) + JSON.stringify(pod('db'));
  const { stdout } = await gatehouse(['check', '-', '-o', 'json', '--config', config], { input });
  expect(JSON.parse(stdout).results).toMatchObject([{ name: 'web', verdict: 'deny' }]);
});
