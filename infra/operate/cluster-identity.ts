import { DescribeClusterCommand, EKSClient } from '@aws-sdk/client-eks';
import { describeError } from '../../shared/errors/describe.ts';
import { ConfigMap } from '../../shared/kubernetes/resources.ts';
import type { Address } from './accounts.ts';
import type { Installation } from './apply.ts';
import { CLIENT_OPTIONS } from './aws-clients.ts';
import type { DeployedCluster } from './deployed-cluster.ts';

const ROOT_CA = { namespace: 'kube-system', name: 'kube-root-ca.crt' };

/**
 * Throws if the config names an EKS cluster, and the kubeconfig reaches another. A tunnel or a
 * proxy changes the address, and perhaps the CA, but not what the cluster says its own CA is.
 */
export async function requireMeantCluster(
  { cluster, aws = CLIENT_OPTIONS }: DeployedCluster,
  { client, report }: Installation,
  address: Address,
): Promise<void> {
  const name = cluster.access.eks;
  if (!name) return;
  const described = await new EKSClient(aws)
    .send(new DescribeClusterCommand({ name }))
    .catch((error: unknown) =>
      report(
        `warning: cannot tell whether this is the EKS cluster ${name}: ${describeError(error)}`,
      ),
    );
  const { endpoint, certificateAuthority } = described?.cluster ?? {};
  if (!endpoint || new URL(endpoint).host === new URL(address.server).host) return;
  const meant = Buffer.from(certificateAuthority?.data ?? '', 'base64').toString();
  const stated = await client.get(ConfigMap, ROOT_CA);
  const compact = (pem = '') => pem.replace(/\s/g, '');
  const known = [address.ca, stated?.data?.['ca.crt']].map(compact);
  if (meant && known.some((pem) => pem.includes(compact(meant)))) return;
  throw new Error(
    `${cluster.name} is the EKS cluster ${name} at ${endpoint}, and this kubeconfig reaches another at ${address.server}; check --context`,
  );
}
