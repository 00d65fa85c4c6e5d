import {
  type CallerTokens,
  callerSecretName,
  parseCallerTokens,
} from '../../shared/secrets/layout.ts';
import { chooseCluster } from '../config/deployment.ts';
import type { KeyPair } from '../gateway/certificates.ts';
import { type ClusterRelease, stackOfRelease } from '../manifests/release.ts';
import { fillIn, type WebhookConfiguration } from '../manifests/webhook-configuration.ts';
import type { ServingStack } from './deployed-stack.ts';
import { openSecretStore, type SecretStore } from './secret-store.ts';

/** One cluster of a deployed stack: what the operating commands work on. */
export interface DeployedCluster extends ServingStack {
  readonly cluster: ClusterRelease;
  readonly secrets: SecretStore;
  /** Absent under mutual TLS. */
  readonly tokens?: CallerTokens;
  /** The certificate that probes present under mutual TLS. */
  readonly clientCertificate?: KeyPair;
}

export async function deployedClusterIn(
  { release, host, aws, rolledBack }: ServingStack,
  clusterName: string | undefined,
): Promise<DeployedCluster> {
  const cluster = chooseCluster(release.clusters, clusterName);
  const secrets = openSecretStore(aws);
  const deployed = { release, cluster, host: cluster.host ?? host, secrets, aws, rolledBack };
  return cluster.auth === 'mtls' ? deployed : { ...deployed, tokens: await readTokens(deployed) };
}

export function tokenSecretOf({ release, cluster }: DeployedCluster): string {
  return callerSecretName({ deployment: stackOfRelease(release), cluster: cluster.name });
}

export async function readTokens(deployed: DeployedCluster): Promise<CallerTokens> {
  const value = await deployed.secrets.read(tokenSecretOf(deployed));
  if (value === undefined) throw new Error(`the secret ${tokenSecretOf(deployed)} does not exist`);
  return parseCallerTokens(value);
}

/** During a rotation this is the new token, which stays valid when the rotation ends. */
export function newestToken({ tokens }: DeployedCluster): string | undefined {
  return tokens?.next ?? tokens?.token;
}

/** The configurations as the cluster should have them. */
export function configurationsOf(
  deployed: DeployedCluster,
  token = newestToken(deployed),
): WebhookConfiguration[] {
  return fillIn(deployed.cluster.configurations, { host: deployed.host, token });
}
