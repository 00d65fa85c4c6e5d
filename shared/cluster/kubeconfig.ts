import type { RequestOptions } from 'node:https';
import { withinLimit } from './time-limit.ts';
import { httpsTransport, SIGN_IN_LIMIT_MS, type Transport } from './transport.ts';

/** The part of `KubeConfig`, from `@kubernetes/client-node`, that signs in. */
export interface KubeConfigLike {
  getCurrentCluster(): { readonly server: string; readonly proxyUrl?: string } | null;
  applyToHTTPSOptions(options: RequestOptions): Promise<void>;
}

type SignedOptions = RequestOptions & { headers: Record<string, string> };

export interface KubeConfigConnection {
  readonly server: string;
  readonly transport: Transport;
  /** The current credentials, exec plugins run. */
  signIn(): Promise<SignedOptions>;
}

/** The way into the cluster that a loaded `KubeConfig` selects. */
export function connectThrough(config: KubeConfigLike): KubeConfigConnection {
  const { server, proxyUrl } = config.getCurrentCluster() ?? {};
  if (!server?.startsWith('https:')) {
    throw new Error('the kubeconfig selects no HTTPS cluster; name another file or context');
  }
  async function signIn() {
    const options: SignedOptions = { headers: {} };
    await config.applyToHTTPSOptions(options);
    // The library makes an agent for every call. Ours keeps connections, but knows no proxy.
    if (!proxyUrl) delete options.agent;
    return options;
  }
  return {
    server,
    transport: httpsTransport(async () => ({ server, options: await signIn() })),
    signIn: () => withinLimit(SIGN_IN_LIMIT_MS, undefined, signIn),
  };
}
