import { expect, test } from 'vitest';
import redirects from '../../examples/nginx/redirects.ts';
import { testPolicy } from '../../shared/testing/index.ts';
import { clusterOf, readExample } from '../harness/haproxy.ts';
import { describeWith } from '../harness/parts.ts';

describeWith(['nginx'], 'the nginx example', () => {
  const broken = readExample('nginx/redirect.yaml');
  const withData = (data) => ({ ...broken, data: { ...broken.data, ...data } });
  const policy = testPolicy(redirects, { timeoutSeconds: 30, cluster: clusterOf([]) });

  test('refuses what `nginx -t` refuses, with its words and the line', async () => {
    const { messages } = await policy.create(broken);
    expect(messages).toEqual([expect.stringMatching(/^phase semantic: \[emerg\].*missing/)]);
    expect(messages[0]).toContain('> 13 |     rewrite "^/blog/(.*$"');
  });

  test('admits the repaired redirect', async () => {
    expect((await policy.create(withData({ from: '^/blog/(.*)$' }))).messages).toEqual([]);
  });

  test('a quote or a newline stays in its value', async () => {
    const sample = withData({ from: '^/a$', to: '/b";\nno_such_directive "' });
    expect((await policy.create(sample)).verdict).toBe('allow');
  });
});
