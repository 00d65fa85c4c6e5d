import { type ClusterWriter, createClusterClient } from '../../shared/cluster/client.ts';
import { connectThrough } from '../../shared/cluster/kubeconfig.ts';
import type { Transport } from '../../shared/cluster/transport.ts';
import { isRecord } from '../../shared/json/values.ts';
import type { StoredAccount } from '../../shared/secrets/layout.ts';

export interface KubeconfigOptions {
  /** @default $KUBECONFIG, then ~/.kube/config */
  readonly kubeconfig?: string;
  readonly context?: string;
}

/** A cluster as the operator's kubeconfig reaches it. */
export interface Kubeconfig {
  readonly server: string;
  readonly transport: Transport;
  readonly client: ClusterWriter;
  /** Runs any exec plugin, and gives the credentials in the form that a function can use. */
  account(): Promise<StoredAccount>;
}

export async function openKubeconfig({
  kubeconfig,
  context,
}: KubeconfigOptions): Promise<Kubeconfig> {
  // Loaded late: it takes most of a second, and most commands do without it.
  const { KubeConfig } = await import('@kubernetes/client-node');
  const config = new KubeConfig();
  try {
    if (kubeconfig) config.loadFromFile(kubeconfig);
    else config.loadFromDefault();
  } catch (cause) {
    const file = kubeconfig ?? process.env.KUBECONFIG ?? '~/.kube/config';
    // The parser's own message quotes the lines around a mistake, which may hold a credential.
    const why = isRecord(cause) && 'errno' in cause ? cause.message : 'it is empty or malformed';
    throw new Error(`cannot read the kubeconfig ${file}: ${why}`);
  }
  if (context) config.setCurrentContext(context);
  const { server, transport, signIn } = connectThrough(config);
  return {
    server,
    transport,
    client: createClusterClient(transport, new AbortController().signal),
    async account() {
      const { ca, cert, key, servername, rejectUnauthorized, headers } = await signIn();
      const token = headers.Authorization?.replace(/^Bearer /, '');
      return {
        server,
        ca: ca?.toString(),
        cert: cert?.toString(),
        key: key?.toString(),
        servername,
        rejectUnauthorized,
        token,
      };
    },
  };
}
