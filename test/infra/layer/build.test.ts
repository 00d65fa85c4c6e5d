import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { architectureOf } from '../../../infra/layer/elf.ts';
import { commandInLayer } from '../../../shared/dry-run/locate.ts';
import { synthesize } from '../../harness/assembly.ts';
import { configFile, folderWith } from '../../harness/files.ts';
import { buildHaproxyLayer, readExample } from '../../harness/haproxy.ts';
import { describeWith } from '../../harness/parts.ts';
import { gatehouse, run } from '../../harness/processes.ts';

const example = readExample('haproxy/gatehouse.yaml');

test('synth says how to build the layer', () => {
  expect(() => synthesize(configFile({ functions: example.functions }))).toThrow(
    /haproxy-resources needs the haproxy layer, .* build it with `npx gatehouse layer haproxy`/,
  );
});

test.each([
  [62, 'x86_64'],
  [183, 'arm64'],
])('machine %i is %s', (machine, expected) => {
  const header = Buffer.alloc(64);
  header.write('\x7fELF\x02\x01', 'latin1');
  header.writeUInt16LE(machine, 18);
  expect(architectureOf(join(folderWith({ header }), 'header'))).toBe(expected);
});

test('a wrong binary or layer name is explained, and the old layer is kept', async () => {
  const file = configFile(example, { script: '#!/bin/sh\n', 'layers/haproxy/old': '' });
  const layer = (...args) => gatehouse(['layer', '--config', file, ...args]);
  expect(await layer('--binary', join(dirname(file), 'script'))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is not a Linux binary for x86_64 or arm64'),
  });
  expect((await layer('../haproxy')).stderr).toContain(
    'needs the layer ../haproxy; choose one of haproxy',
  );
  expect(existsSync(join(dirname(file), 'layers/haproxy/old'))).toBe(true);
});

describeWith(['haproxy'], 'the haproxy layer', () => {
  test('loads nothing from this machine, and sets the architecture of its functions', async () => {
    const file = configFile({
      functions: { ...example.functions, 'default-labels': { params: { labels: { a: 'b' } } } },
    });
    const dir = join(dirname(file), 'layers/haproxy');
    expect(await buildHaproxyLayer(file)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('HAProxy version'),
    });
    expect(readdirSync(dir).sort()).toEqual(['haproxy', 'layer.json']);

    const [loader, ...args] = commandInLayer(dir, 'haproxy');
    const { stdout } = await run(loader, ['--list', ...args]);
    const loaded = stdout.match(/\/\S+(?= \(0x)/g);
    expect(loaded.length).toBeGreaterThan(2);
    expect(loaded.filter((path) => !path.startsWith(dir))).toEqual([]);

    const own = process.arch === 'x64' ? 'x86_64' : 'arm64';
    expect(JSON.parse(readFileSync(join(dir, 'layer.json'), 'utf8'))).toEqual({
      architecture: own,
    });
    const { resources } = synthesize(file);
    expect(resources('AWS::Lambda::LayerVersion')).toHaveLength(1);
    expect(
      resources('AWS::Lambda::Function').map(({ Architectures, Layers }) => [
        ...Architectures,
        Layers?.length,
      ]),
    ).toEqual([...Array(3).fill([own, 1]), ...Array(3).fill(['arm64', undefined])]);
  });
});
