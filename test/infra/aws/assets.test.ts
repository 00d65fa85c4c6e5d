import { chmodSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { FileSystem } from 'aws-cdk-lib';
import { expect, test } from 'vitest';
import { synthesize } from '../../harness/assembly.ts';
import { configFile } from '../../harness/files.ts';
import { everyFeature, files } from './configs.ts';

test('under umask 077 every asset is world-readable, and is not taken for an earlier upload', () => {
  const umask = process.umask(0o077);
  let assembly;
  let tool;
  try {
    const file = configFile(everyFeature, { ...files, 'layers/tools/bin/tool': '#!/bin/sh\n' });
    tool = join(dirname(file), 'layers/tools/bin/tool');
    chmodSync(tool, 0o700);
    assembly = synthesize(file);
  } finally {
    process.umask(umask);
  }
  const entries = readdirSync(assembly.dir, { recursive: true })
    .filter((name) => name.startsWith('asset.'))
    .map((name) => ({ name, stats: statSync(join(assembly.dir, name)) }));
  const modes = entries.map(
    ({ name, stats }) =>
      `${name.replace(/\.[0-9a-f]{64}/, '')} ${(stats.mode & 0o777).toString(8)}`,
  );
  expect(modes.sort()).toEqual(
    [
      ...Array(7).fill('asset 755'),
      ...Array(6).fill('asset/index.mjs 644'),
      'asset.json 644',
      'asset.pem 644',
      'asset/bin 755',
      'asset/bin/tool 755',
      'asset/layer.json 644',
    ].sort(),
  );
  expect(statSync(tool).mode & 0o777).toBe(0o700);

  const underCdksOwnHash = entries.filter(
    ({ name, stats }) =>
      stats.isDirectory() && name === `asset.${FileSystem.fingerprint(join(assembly.dir, name))}`,
  );
  expect(underCdksOwnHash).toEqual([]);
});
