import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { packagePath } from '../../infra/package-root.ts';
import { configMap, rule } from '../harness/admission-policies.ts';
import { startCluster } from '../harness/cluster.ts';
import { celPolicy } from '../harness/kyverno-cel.ts';
import { deployment, namespace, pod } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { gatehouse } from '../harness/processes.ts';
import { startRegistry } from '../harness/registry.ts';
import { startSigning } from '../harness/signing.ts';
import { serve } from '../harness/webhooks.ts';

const EXAMPLE = packagePath('examples/kyverno-cel');
const SCAN = 'https://example.com/scan/v1';

function imagePolicies(host, key) {
  const signed = {
    matchImageReferences: [{ glob: `${host}/acme/*` }],
    attestors: [
      { name: 'build', cosign: { key: { data: key.pem }, ctlog: { insecureIgnoreTlog: true } } },
    ],
    attestations: [{ name: 'scan', intoto: { type: SCAN } }],
    validations: [
      ['verifyImageSignatures(i, [attestors.build]) > 0', 'sign the image'],
      ['verifyAttestationSignatures(i, attestations.scan, [attestors.build]) > 0', 'scan it'],
      ['extractPayload(i, attestations.scan).predicate.critical == 0', 'fix what the scan found'],
    ].map(([check, message]) => ({ expression: `images.containers.all(i, ${check})`, message })),
  };
  const built = {
    matchConstraints: {
      resourceRules: [rule('pods')],
      objectSelector: { matchLabels: { pool: 'arm' } },
    },
    validations: [
      {
        expression:
          "object.spec.containers.all(c, image.GetMetadata(c.image).config.architecture == 'arm64')",
        message: 'build it for arm64',
      },
    ],
  };
  return [
    celPolicy('ImageValidatingPolicy', signed, { name: 'signed' }),
    celPolicy('ValidatingPolicy', built, { name: 'built-for-arm' }),
  ];
}

describeWith(['kubernetes', 'cosign', 'openssl'], "Kyverno's CEL kinds", () => {
  let cluster;
  let registry;
  let signing;
  let served;
  let key;
  const create = (input, ...flags) =>
    cluster.kubectl(['create', '--dry-run=server', '-f', '-', ...flags], { input });
  const podOf = (labels, image = 'nginx:1.29') =>
    pod(
      { name: 'web', labels: { team: 'payments', ...labels } },
      { containers: [{ name: 'app', image }] },
    );

  beforeAll(async () => {
    [cluster, registry, signing] = await Promise.all([
      startCluster(),
      startRegistry(),
      startSigning(),
    ]);
    key = await signing.key();
    await cluster.apply(configMap({ name: 'teams', namespace: 'default' }, { payments: '' }));
    const folder = join(EXAMPLE, 'policies');
    const files = Object.fromEntries([
      ...readdirSync(folder).map((name) => [
        `policies/${name}`,
        readFileSync(join(folder, name), 'utf8'),
      ]),
      ...imagePolicies(registry.host, key).map((one) => [
        `policies/${one.metadata.name}.json`,
        JSON.stringify(one),
      ]),
    ]);
    const existing = {
      use: './policies',
      timeoutSeconds: 25,
      params: { registries: [registry.host] },
    };
    served = await serve({ functions: { existing } }, { cluster, files, wake: true });
  });
  afterAll(async () => {
    await served?.close();
    await Promise.all([cluster?.stop(), registry?.stop(), signing?.close()]);
  });

  test('a validation reads the one ConfigMap that its RBAC names', async () => {
    expect((await create(podOf())).stderr).toBe('');
    expect((await create(podOf({ team: 'nobody' }))).stderr).toMatch(
      /known-team.*metadata.labels.team is nobody; use one from the ConfigMap/s,
    );
    expect(served.release().prerequisites.flatMap((object) => object.rules ?? [])).toContainEqual({
      apiGroups: [''],
      resources: ['configmaps'],
      resourceNames: ['teams'],
      verbs: ['get'],
    });
  });

  test('autogen denies a Deployment, and an exception spares another', async () => {
    expect((await create(deployment('web'))).stderr).toContain('metadata.labels.team is missing');
    expect((await create(deployment('old-shop'))).stderr).toBe('');
  });

  test('a mutation patches a Pod and a template', async () => {
    const links = (object) => create(object, '-o', 'jsonpath={..enableServiceLinks}');
    expect((await links(podOf())).stdout).toBe('false');
    expect((await links(deployment('old-shop'))).stdout).toBe('false');
  });

  test('a new namespace gets its NetworkPolicy, and gets it back', async () => {
    const inShop = (verb) => cluster.kubectl([verb, 'networkpolicy', 'closed', '-n', 'shop']);
    const made = () =>
      vi.waitFor(async () => expect((await inShop('get')).code).toBe(0), {
        timeout: 60_000,
        interval: 500,
      });
    await cluster.apply(namespace('shop'));
    await made();
    await cluster.kubectl(['delete', 'networkpolicy', 'closed', '-n', 'shop', '--wait=false']);
    await made();
  });

  test('an image needs its signature and a clean scan, and is then pinned', async () => {
    const pushed = async (name, critical) => {
      const image = await registry.push(`acme/${name}`);
      if (critical === undefined) return image;
      await signing.sign(image, { key, format: 'bundle' });
      await signing.attest(image, { key, format: 'bundle', type: SCAN, predicate: { critical } });
      return image;
    };
    const [unsigned, flawed, clean] = await Promise.all([
      pushed('a'),
      pushed('b', 2),
      pushed('c', 0),
    ]);
    const running = ({ tagged }) =>
      create(podOf({}, tagged), '-o', 'jsonpath={.spec.containers[0].image}');
    expect((await running(unsigned)).stderr).toContain(`sign the image (${unsigned.pinned} `);
    expect((await running(flawed)).stderr).toContain('fix what the scan found');
    expect(await running(clean)).toMatchObject({ stderr: '', stdout: clean.pinned });
  });

  test("a validation reads an image's config, only from a registry that is listed", async () => {
    const { tagged } = await registry.push('other/app');
    expect((await create(podOf({ pool: 'arm' }, tagged))).stderr).toContain('build it for arm64');
    expect((await create(podOf({ pool: 'arm' }, 'registry.invalid/app'))).stderr).toContain(
      'registry.invalid/app is not in params.registries',
    );
  });

  test("`test` passes the example's results", async () => {
    const { code, stdout } = await gatehouse(['test', EXAMPLE]);
    expect([code, stdout]).toEqual([0, expect.stringContaining('3 passed')]);
  });
});
