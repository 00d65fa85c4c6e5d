import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildDeployment } from '../../../infra/artifacts/build.ts';
import { loadDeployment } from '../../../infra/config/load.ts';
import { configFile, folderWith } from '../../harness/files.ts';

/** The Lambdas whose code has the interpreter in it. */
function withCel(functions) {
  return buildDeployment(loadDeployment(configFile({ functions })), folderWith())
    .filter(({ dir }) => readFileSync(join(dir, 'index.mjs'), 'utf8').includes('no such overload'))
    .map(({ name }) => name);
}

const labels = { params: { labels: { team: 'none' } } };

test('CEL is only in the artifacts that evaluate it', () => {
  const matchConditions = [{ name: 'named', expression: 'has(object.metadata.name)' }];
  expect(withCel({ 'default-labels': labels, audit: {} })).toEqual([]);
  // The API server tries a webhook's conditions, and the audit job has to try them itself.
  expect(withCel({ 'default-labels': { ...labels, matchConditions }, audit: {} })).toEqual([
    'audit',
  ]);
});
