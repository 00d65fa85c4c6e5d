import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterReader } from '../../shared/cluster/client.ts';
import { accountNamespace } from '../../shared/cluster/identity.ts';
import { describeError } from '../../shared/errors/describe.ts';
import { jsonEqual } from '../../shared/json/values.ts';
import type { KubernetesObject } from '../../shared/kubernetes/resource.ts';
import { Secret, ServiceAccount } from '../../shared/kubernetes/resources.ts';
import {
  accountSecretName,
  parseAccount,
  type StoredAccount,
} from '../../shared/secrets/layout.ts';
import { stackOfRelease } from '../manifests/release.ts';
import type { Installation } from './apply.ts';
import type { DeployedCluster } from './deployed-cluster.ts';
import type { SecretStore } from './secret-store.ts';

/** The API server as the operator's kubeconfig reaches it. */
export type Address = Pick<StoredAccount, 'server' | 'ca' | 'servername'>;

/** Where one stack keeps its tokens. `stack` is what its secrets are named after. */
export interface AccountStore {
  readonly secrets: SecretStore;
  readonly stack: string;
}

function accountSecretOf({ release, cluster }: DeployedCluster, functionName: string): string {
  return accountSecretName({
    deployment: stackOfRelease(release),
    function: functionName,
    cluster: cluster.name,
  });
}

export async function readStoredAccount(
  deployed: DeployedCluster,
  functionName: string,
): Promise<StoredAccount | undefined> {
  const value = await deployed.secrets.read(accountSecretOf(deployed, functionName));
  return value === undefined ? undefined : parseAccount(value);
}

/** What the cluster's token controller has issued for a function's service account, if anything. */
export async function issuedCredentials(client: ClusterReader, deployment: string, name: string) {
  const { data = {} } =
    (await client.get(Secret, { namespace: accountNamespace(deployment), name })) ?? {};
  const decode = (value: string | undefined) => value && Buffer.from(value, 'base64').toString();
  return { token: decode(data.token), ca: decode(data['ca.crt']) };
}

/**
 * The address that functions are to use. A stored address is kept, because this kubeconfig may go
 * through a tunnel that Lambda cannot use. It throws if the stored address is another cluster's:
 * with a wrong kubectl context, functions would judge one cluster's writes by reading the other.
 */
export async function addressInSameCluster(
  deployed: DeployedCluster,
  { client, deployment }: Installation,
  address: Address,
): Promise<Address> {
  let kept = address;
  for (const name of deployed.cluster.accounts) {
    const stored = await readStoredAccount(deployed, name);
    if (!stored || stored.server === address.server) continue;
    const { server, ca, servername, token } = stored;
    const same =
      (address.ca && ca?.includes(address.ca)) ||
      (token && token === (await issuedCredentials(client, deployment, name)).token);
    if (!same) {
      throw new Error(
        `${deployed.cluster.name} is installed at ${server}, not ${address.server}; check --context, or pass --force to move it`,
      );
    }
    if (!deployed.cluster.access.server) kept = { server, ca, servername };
  }
  return kept;
}

/** Copies each function's service-account token to the secret that only that function can read. */
export async function storeAccounts(
  deployed: DeployedCluster,
  installation: Installation,
  address: Address,
): Promise<void> {
  const { server } = deployed.cluster.access;
  for (const name of deployed.cluster.accounts) {
    const { token, ca } = await waitForToken(installation, name);
    const account = server
      ? { server, ca: [address.ca, ca].join('\n'), token }
      : { ...address, token };
    const unchanged = jsonEqual(await readStoredAccount(deployed, name), account);
    if (!unchanged) await deployed.secrets.write(accountSecretOf(deployed, name), account);
    installation.report(
      `secret ${accountSecretOf(deployed, name)} ${unchanged ? 'unchanged' : 'stored'}`,
    );
  }
}

/**
 * Deletes the stored token of each service account in `removed`. The cluster has revoked those
 * tokens already, so a secret that cannot be deleted is reported and fails nothing.
 */
export async function deleteStoredAccounts(
  { secrets, stack }: AccountStore,
  { deployment, report }: Installation,
  cluster: string,
  removed: readonly KubernetesObject[],
): Promise<void> {
  // Elsewhere, it is a tenant's account that bears our label, and perhaps a live function's name.
  const isOurs = ({ metadata }: KubernetesObject) =>
    metadata.namespace === accountNamespace(deployment);
  const accounts = removed.filter(({ kind }) => kind === ServiceAccount.kind).filter(isOurs);
  await Promise.all(
    accounts.map(async ({ metadata }) => {
      const name = accountSecretName({ deployment: stack, function: metadata.name ?? '', cluster });
      await secrets.delete(name).then(
        () => report(`secret ${name} deleted`),
        (error: unknown) =>
          report(
            `secret ${name} is left, with a token that no longer works: ${describeError(error)}`,
          ),
      );
    }),
  );
}

async function waitForToken({ client, deployment }: Installation, name: string) {
  for (let attempt = 0; attempt < 150; attempt++) {
    const issued = await issuedCredentials(client, deployment, name);
    if (issued.token) return issued;
    await sleep(200);
  }
  throw new Error(`the cluster issued no token for ${name}; is kube-controller-manager running?`);
}
