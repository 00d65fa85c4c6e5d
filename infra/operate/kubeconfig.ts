import { spawn } from 'node:child_process';
import { type ClusterWriter, createClusterClient } from '../../shared/cluster/client.ts';
import { connectThrough } from '../../shared/cluster/kubeconfig.ts';
import { SIGN_IN_LIMIT_MS, type Transport } from '../../shared/cluster/transport.ts';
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
  if (context && !config.getContextObject(context))
    throw new Error(
      `the kubeconfig has no context ${JSON.stringify(context)}; add it, or name another`,
    );
  if (context) config.setCurrentContext(context);
  limitExecPlugins(config);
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

/** Ahead of the limit on signing in, so that the error can name the plugin. */
const PLUGIN_LIMIT_MS = SIGN_IN_LIMIT_MS - 1_000;

/** The library gives a plugin no limit, and one that is left running keeps this process alive. */
function limitExecPlugins(config: object): void {
  const { authenticators } = config as { authenticators: { execFn?: typeof spawnPlugin }[] };
  for (const authenticator of authenticators) authenticator.execFn &&= spawnPlugin;
}

function spawnPlugin(command: string, args: string[] | undefined, options: object) {
  const plugin = spawn(command, args ?? [], options);
  const timer = setTimeout(() => {
    const problem = `the kubeconfig's plugin ${command} did not finish in ${PLUGIN_LIMIT_MS / 1000} s`;
    plugin.emit('error', new Error(`${problem}; if it asks for a login, run kubectl first`));
    plugin.kill('SIGKILL');
    // What it has started may hold the other ends.
    for (const pipe of plugin.stdio) pipe?.destroy();
  }, PLUGIN_LIMIT_MS);
  return plugin.once('close', () => clearTimeout(timer));
}
