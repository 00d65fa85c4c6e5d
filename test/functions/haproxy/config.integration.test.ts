import { expect, test } from 'vitest';
import haproxyConfig from '../../../functions/haproxy/config.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { clusterOf, exampleConfig, ingress } from '../../harness/haproxy.ts';
import { describeWith } from '../../harness/parts.ts';

const policyWith = (objects = [], timeoutSeconds = 30) =>
  testPolicy(haproxyConfig, { timeoutSeconds, cluster: clusterOf(objects) });
const messagesFor = async (edit) => (await policyWith().create(exampleConfig(edit))).messages;
const ENDLESS = { type: 'contains', target: 'file:a', pattern: '^(a+)+b' };

describeWith(['haproxy'], 'haproxy-config', () => {
  test('admits the example', async () => {
    expect(await policyWith().create(exampleConfig())).toMatchObject({
      messages: [],
      warnings: [],
    });
  });

  test('lists every mistake in the stores and templates at once', async () => {
    const messages = await messagesFor((spec) => {
      spec.watchedResources.pods = { apiVersion: 'v1', resources: 'pods' };
      spec.watchedResources.endpoints.enableValidationWebhook = true;
      spec.watchedResources.services.labelSelector = 'a in b';
      spec.templateSnippets.unused = { template: '\n{{ a | shout }}' };
      spec.haproxyConfig.template = '{% if a %}';
    });
    expect(messages).toEqual([
      'spec.watchedResources.services.labelSelector: "a in b" is not a label selector: expected "(", found "b"',
      'spec.watchedResources.endpoints.enableValidationWebhook: is true, but discovery.k8s.io/v1 endpointslices are not sent to the webhook; remove it, or set guard: true in params.resources in gatehouse.yaml',
      expect.stringContaining(
        'spec.watchedResources.pods: v1 pods may not be read; add it to params.resources',
      ),
      expect.stringContaining('phase compile: undefined filter: shout, file:unused, line:2'),
      expect.stringContaining('phase compile: tag {% if a %} not closed, file:haproxy.cfg, line:1'),
    ]);
  });

  test("takes Go's flags in a pattern, and a variable through extraContext", async () => {
    const having = (pattern) => (spec) => {
      spec.files.a = {
        template: 'a\n{{ extraContext.httpAddress }} {{ "B" | matches: "(?i)^b" }}',
        postProcessing: [
          { type: 'regex_replace', params: { pattern: '(?i)TRUE', replace: 'yes' } },
        ],
      };
      const assertions = [{ type: 'contains', target: 'file:a', pattern }];
      spec.validationTests = { one: { extraContext: { httpAddress: ':81' }, assertions } };
    };
    expect(await messagesFor(having('(?m)^:81 yes$'))).toEqual([]);
    expect(await messagesFor(having('(?is)A.:81'))).toEqual([]);
    expect(await messagesFor(having('(?m)a.:81'))).toEqual([expect.stringContaining('no match')]);
  });

  test('refuses two files of one name', async () => {
    const messages = await messagesFor((spec) => {
      spec.files['routes.map'] = { template: '' };
    });
    expect(messages).toEqual(['phase compile: two files are called routes.map; rename one']);
  });

  test('renders the objects in the cluster, and lets an update that keeps the spec through', async () => {
    const policy = policyWith([ingress('a', { notes: { balance: 'fastest' } })]);
    expect((await policy.create(exampleConfig())).messages).toEqual([
      expect.stringMatching(/^phase semantic: .*balance only supports/),
    ]);
    expect((await policy.update(exampleConfig(), exampleConfig())).verdict).toBe('allow');
  });

  test('never renders a config other than its own', async () => {
    const config = exampleConfig((spec) => {
      spec.haproxyConfig.template = '{% fail "rendered" %}';
    });
    expect((await policyWith().create(config)).messages[0]).toBe('phase render: rendered');
    config.metadata.namespace = 'tenant';
    expect((await policyWith().create(config)).messages).toEqual([]);
  });

  test('a test that has failed stands when a later one runs out of time', async () => {
    const config = exampleConfig((spec) => {
      spec.files.a = { template: 'a'.repeat(60) };
      spec.validationTests = {
        slow: { assertions: [{ type: 'contains', pattern: 'absent' }, ENDLESS] },
      };
    });
    expect(await policyWith([], 5).create(config)).toMatchObject({
      messages: ['spec.validationTests.slow.assertions[0]: haproxy.cfg has no match for /absent/'],
      warnings: ['spec.validationTests: not all were run, because the deadline has passed'],
    });
  });

  test('refuses templates that never finish, although it fails open', async () => {
    const config = exampleConfig((spec) => {
      spec.haproxyConfig.template = `{{ "${'a'.repeat(60)}" | matches: "^(a+)+b" }}`;
    });
    expect((await policyWith([], 5).create(config)).violations).toMatchObject([
      {
        code: 503,
        message: expect.stringContaining('did not finish in time; simplify the templates'),
      },
    ]);
  });
});
