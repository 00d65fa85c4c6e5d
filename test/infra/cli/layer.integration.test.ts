import { expect, test } from 'vitest';
import { configFile } from '../../harness/files.ts';
import { buildHaproxyLayer } from '../../harness/haproxy.ts';
import { describeWith } from '../../harness/parts.ts';
import { gatehouse } from '../../harness/processes.ts';

const needing = (name) => `
  import { defineValidator, Pod } from 'gatehouse';
  export default defineValidator({ on: [Pod], layer: { name: '${name}', build: '' }, validate() {} });`;
const files = { 'one.ts': needing('absent-one'), 'two.ts': needing('absent-two') };
const [one, two] = [{ use: './one.ts' }, { use: './two.ts' }];
const layer = (functions) => gatehouse(['layer', '--config', configFile({ functions }, files)]);

test.each([
  [{ one, again: one }, 'absent-one is not on the PATH'],
  [{ one, two }, 'need several layers; choose one of absent-one, absent-two'],
  [{ 'pod-security': {} }, 'needs a layer; add the function first'],
])('`layer` without a name, for %j', async (functions, message) => {
  expect(await layer(functions)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

describeWith(['haproxy'], '`layer` without a name', () => {
  test("builds a built-in's layer although a policy needs another", async () => {
    const file = configFile({ functions: { one, 'haproxy-config': {} } }, files);
    expect(await buildHaproxyLayer(file)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('layers/haproxy'),
    });
  });
});
