import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { buildDeployment } from '../../../infra/artifacts/build.ts';
import { loadDeployment } from '../../../infra/config/load.ts';
import { buildLate } from '../../../infra/local/late-builds.ts';
import { startLocalStack } from '../../../infra/local/local-stack.ts';
import { reviewFor } from '../../../shared/review/request-for.ts';
import { configFile, folderWith } from '../../harness/files.ts';
import { pod } from '../../harness/objects.ts';

function project() {
  const config = configFile(
    { functions: { ban: { use: './ban.ts' } } },
    {
      'lib/index.ts': "export const banned = 'first-name';",
      'names.csv': 'one,two',
      'names.json': '["three"]',
      'ban.ts': `
        import { defineValidator, Pod } from 'gatehouse';
        import { banned } from './lib';
        import csv from './names.csv' with { type: 'text' };
        import text from './names.json' with { type: 'text' };
        import bytes from './names.json' with { type: 'bytes' };
        import json from './names.json' with { type: 'json' };
        const message = [banned, csv, text, bytes, json].join();
        export default defineValidator({ on: [Pod], validate: ({ deny }) => void deny('', message) });`,
    },
  );
  return { config, at: (file) => join(dirname(config), file) };
}

const codeOf = ({ dir }) => readFileSync(join(dir, 'index.mjs'), 'utf8');

test('a late artifact is, byte for byte, the one that would have been deployed at the load', async () => {
  const { config, at } = project();
  const deployment = loadDeployment(config);
  const [deployed] = buildDeployment(deployment, folderWith());
  const [late] = buildLate(deployment, folderWith());
  expect(existsSync(late.dir)).toBe(false);
  writeFileSync(at('lib/index.ts'), 'export const = ;');
  writeFileSync(at('names.csv'), 'edited');
  await late.build();
  expect(codeOf(late) === codeOf(deployed)).toBe(true);
});

test("an earlier deployment's build does not overwrite a later one's", async () => {
  const { config, at } = project();
  const outDir = folderWith();
  const [earlier] = buildLate(loadDeployment(config), outDir);
  writeFileSync(at('lib/index.ts'), "export const banned = 'second-name';");
  const [later] = buildLate(loadDeployment(config), outDir);
  await Promise.all([earlier.build(), later.build()]);
  await earlier.build();
  expect(codeOf(later).match(/\w+-name"/g)).toContain('second-name"');
});

test('a first call builds that function alone, even if its files have been deleted', async ({
  onTestFinished,
}) => {
  const { config, at } = project();
  const stateDir = folderWith();
  const options = { stateDir, buildsLate: true, onLog() {} };
  const stack = await startLocalStack(loadDeployment(config), options);
  onTestFinished(() => stack.close());
  for (const path of ['lib', 'ban.ts', 'names.csv']) rmSync(at(path), { recursive: true });
  const { body } = await stack.post('ban', JSON.stringify(reviewFor(pod('web'))));
  expect(JSON.parse(body).response.status.message).toContain('first-name');
  expect(readdirSync(join(stateDir, 'functions'))).toEqual(['ban']);
});
