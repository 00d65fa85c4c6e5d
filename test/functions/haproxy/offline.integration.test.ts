import { expect, test } from 'vitest';
import { toYaml } from '../../../infra/yaml/write.ts';
import { configFile, folderWith } from '../../harness/files.ts';
import { exampleConfig, ingress, startSite } from '../../harness/haproxy.ts';
import { describeWith } from '../../harness/parts.ts';
import { gatehouse } from '../../harness/processes.ts';

async function check(edit, { params, env } = {}) {
  const file = configFile({ functions: { 'haproxy-config': { params } } });
  const folder = folderWith({ 'config.yaml': toYaml([exampleConfig(edit)]) });
  const { code, stdout, stderr } = await gatehouse(['check', folder, '--config', file], { env });
  return { code, said: `${stdout}${stderr}` };
}
const saying = (code, text) => ({ code, said: expect.stringContaining(text) });

function bogus(spec) {
  spec.haproxyConfig.template = spec.haproxyConfig.template.replace('mode http', 'mode bogus');
  spec.validationTests = null;
}

describeWith(['haproxy'], 'check on a config, without a cluster', () => {
  test('passes the example', async () => {
    expect(await check()).toEqual(saying(0, '0 deny, 0 warn, 0 skip, 1 pass'));
  });

  test('exits 1 on what only HAProxy refuses, although the config has no tests', async () => {
    expect(await check(bogus)).toEqual(saying(1, "unknown proxy mode 'bogus'"));
  });

  test("runs the config's tests", async () => {
    const failing = (spec) => {
      spec.validationTests.routing.fixtures.ingresses = [ingress('a', { notes: { balance: 'x' } })];
    };
    expect(await check(failing)).toEqual(saying(1, 'spec.validationTests.routing.assertions[0]'));
  });

  test('refuses what the CRD would, and does not crash into a skip', async () => {
    const { code, said } = await check((spec) => {
      delete spec.haproxyConfig;
      spec.validationTests.routing.assertions[0].type = 'valid';
    });
    expect(code).toBe(1);
    expect(said).toContain('spec.haproxyConfig: must be given, as object');
    expect(said).toContain('routing.assertions[0].type: must be one of haproxy_valid, contains');
  });

  test('refuses a misspelt key, and judges a config that the params do not name', async () => {
    const misspelt = (spec) => Object.assign(spec, { validationTest: {} });
    expect(await check(misspelt)).toEqual(saying(1, 'spec.validationTest: is not a known field'));
    const params = { namespace: 'elsewhere' };
    expect(await check(bogus, { params })).toEqual(saying(1, "unknown proxy mode 'bogus'"));
  });

  test('exits 2 when haproxy cannot be run', async () => {
    const env = { GATEHOUSE_LAYER_DIR: folderWith() };
    expect(await check(undefined, { env })).toEqual(saying(2, 'haproxy cannot be run'));
  });

  test('contacts no host, and says which validator it left out', async ({ onTestFinished }) => {
    const site = await startSite();
    onTestFinished(site.close);
    const url = `${site.origin}/list`;
    const params = { http: { hosts: [site.origin] }, validators: [{ name: 'style', url }] };
    const fetching = (spec) => {
      spec.files.list = { template: `{{ "${url}" | http_fetch }}` };
      spec.validationTests._global.httpResources = [{ url, content: '' }];
    };
    expect(await check(fetching, { params })).toEqual(saying(0, 'validator style is not asked'));
    expect(site.seen).toEqual([]);
  });
});
