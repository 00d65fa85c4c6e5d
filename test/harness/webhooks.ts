import { randomUUID } from 'node:crypto';
import { expect, vi } from 'vitest';
import { loadDeployment } from '../../infra/config/load.ts';
import { withoutWakes } from '../../infra/config/wakes.ts';
import { accountsThrough } from '../../infra/local/accounts.ts';
import { startLocalStack } from '../../infra/local/local-stack.ts';
import { WEBHOOK_CONFIGURATIONS } from '../../infra/manifests/webhook-configuration.ts';
import { applyConfigurations, applyPrerequisites } from '../../infra/operate/apply.ts';
import { openKubeconfig } from '../../infra/operate/kubeconfig.ts';
import { ConfigMap } from '../../shared/index.ts';
import { configFile, folderWith } from './files.ts';

/**
 * Builds a config and serves its artifacts: a `LocalStack`, with the config's `file` and the `logs`.
 * Given a cluster, it installs everything there, and each function runs under its generated RBAC.
 *
 * No write wakes a job unless `wake: true` is passed, so that a test that calls `runJob` sees no
 * other pass. With it, each pass leaves a line with `"event":"job"` in `logs`, and `isAsleep(job)`
 * says when the last is over. Nothing calls the schedule but `schedule(job)`.
 */
export async function serve(config, { cluster, files, accountFor, wake = false } = {}) {
  const file = configFile(config, files);
  const deployment = wake ? loadDeployment(file) : withoutWakes(loadDeployment(file));
  const logs = [];
  const kubeconfig = cluster && (await openKubeconfig({ kubeconfig: cluster.kubeconfig }));
  const stack = await startLocalStack(deployment, {
    stateDir: folderWith(),
    accountFor: accountFor ?? accountsThrough(kubeconfig, { ownAccounts: true }),
    onLog: (_, line) => logs.push(line),
  });
  if (!cluster) return { ...stack, file, deployment, logs };

  const installation = { client: cluster.client, deployment: deployment.name, report() {} };
  const { prerequisites, configurations } = stack.release();
  await applyPrerequisites(installation, prerequisites);
  await applyConfigurations(installation, configurations);
  await webhooksSettled(cluster);
  async function close() {
    await applyConfigurations(installation, []);
    await webhooksSettled(cluster);
    await stack.close();
  }
  return { ...stack, file, deployment, logs, close };
}

/**
 * Waits until the API server acts on the webhook configurations as they are now. It learns of
 * them in order, so once it calls a marker webhook that was added last, it knows the others too.
 */
export async function webhooksSettled({ client }) {
  for (const resource of WEBHOOK_CONFIGURATIONS) {
    const name = `0-marker-${randomUUID()}`;
    const webhook = {
      name: `${name}.test.example`,
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: { url: 'https://127.0.0.1:1' },
      objectSelector: { matchLabels: { marker: name } },
      rules: [
        { apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] },
      ],
    };
    await client.create(resource, { metadata: { name }, webhooks: [webhook] });
    const metadata = {
      generateName: 'marker-',
      namespace: 'kube-system',
      labels: { marker: name },
    };
    const attempt = () =>
      client.create(ConfigMap, { metadata }).then(
        (created) => client.delete(ConfigMap, created.metadata),
        (error) => error.cause,
      );
    await vi.waitFor(async () => expect(await attempt()).toContain(name), 60_000);
    await client.delete(resource, { name });
  }
}
