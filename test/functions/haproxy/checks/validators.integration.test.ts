import { afterEach, beforeEach, expect, test } from 'vitest';
import haproxyConfig from '../../../../functions/haproxy/config.ts';
import haproxyResources from '../../../../functions/haproxy/resources.ts';
import { testPolicy } from '../../../../shared/testing/index.ts';
import {
  clusterOf,
  exampleConfig,
  HANGS_UP,
  ingress,
  service,
  startSite,
} from '../../../harness/haproxy.ts';
import { describeWith } from '../../../harness/parts.ts';

const OLD = { path: 'haproxy.cfg', line: 2, message: 'is old-fashioned' };

describeWith(['haproxy'], 'further validators', () => {
  let site;
  beforeEach(async () => {
    site = await startSite({
      '/style': JSON.stringify({ errors: [], warnings: [OLD] }),
      '/hosts'(response, body) {
        const [{ path, content }] = JSON.parse(body).files;
        const errors = content.includes('bank.') ? [{ path, line: 1, message: 'is reserved' }] : [];
        response.end(JSON.stringify({ errors }));
      },
    });
  });
  afterEach(() => site.close());

  function policyOf(policy) {
    const validators = [
      { name: 'style', url: `${site.origin}/style`, timeoutSeconds: 20 },
      { name: 'hosts', url: `${site.origin}/hosts`, timeoutSeconds: 20, files: ['*.map'] },
    ];
    const cluster = clusterOf([exampleConfig(), service('web')]);
    const settings = { timeoutSeconds: 30, allowFailure: true };
    return testPolicy(policy, { params: { validators }, cluster, ...settings });
  }
  const warnings = ['phase style: haproxy.cfg:2: is old-fashioned'];

  test('each gets its files, and warnings travel with allow and deny', async () => {
    const policy = policyOf(haproxyResources);
    expect(await policy.create(ingress('a'))).toMatchObject({ verdict: 'allow', warnings });
    const sent = site.seen.map(({ url, body }) => [url, JSON.parse(body).files.map((f) => f.path)]);
    expect(Object.fromEntries(sent)).toEqual({
      '/style': ['haproxy.cfg'],
      '/hosts': ['routes.map'],
    });
    expect(await policy.create(ingress('bank'))).toMatchObject({
      messages: ['phase hosts: is reserved\n> 1 | bank.example.com/ default_bank_web_80'],
      warnings,
    });
  });

  test('none is asked about files that HAProxy refuses', async () => {
    const unloadable = ingress('a', { notes: { balance: 'fastest' } });
    const { messages } = await policyOf(haproxyResources).create(unloadable);
    expect(messages).toEqual([expect.stringMatching(/^phase semantic: /)]);
    expect(site.seen.filter(({ body }) => body.includes('fastest'))).toEqual([]);
  });

  test("they judge a config on the cluster's objects, and not on its fixtures", async () => {
    const result = await policyOf(haproxyConfig).create(exampleConfig());
    expect(result).toMatchObject({ verdict: 'allow', warnings });
    expect(site.seen).toHaveLength(2);
  });

  test.each([
    ['hangs up', HANGS_UP],
    ['is absent', undefined],
    ['answers other JSON', '{"status":"ok"}'],
    ['redirects', (response) => response.writeHead(307, { location: '/hosts' }).end()],
  ])('one that %s gives a 503', async (_, route) => {
    site.routes['/style'] = route;
    expect(await policyOf(haproxyResources).create(ingress('a'))).toMatchObject({
      allowed: false,
      violations: [],
      failure: { code: 503, message: expect.stringContaining('validator style gave no verdict') },
    });
  });
});
