import { storedAccount } from '../cluster/stored-account.ts';
import { httpsTransport, type SignIn, type Transport } from '../cluster/transport.ts';
import type { Services } from './services.ts';
import { type FunctionSettings, STORED_ACCOUNTS_VARIABLE } from './settings.ts';

/** `eksAccount` is passed in, so that only fleets with an EKS cluster bundle its SDK. */
export function withClusterAccess(
  services: Services,
  settings: FunctionSettings,
  eksAccount?: (clusterName: string) => SignIn,
): Services {
  const transports = new Map<string, Transport>();

  function signInTo(cluster: string): SignIn {
    const eks = settings.clusters[cluster]?.eks;
    if (eks && eksAccount && !process.env[STORED_ACCOUNTS_VARIABLE]) return eksAccount(eks);
    const place = { deployment: settings.deployment, function: settings.function, cluster };
    return storedAccount(place, services.readSecret);
  }

  return {
    ...services,
    transportFor(cluster) {
      const transport = transports.get(cluster) ?? httpsTransport(signInTo(cluster));
      transports.set(cluster, transport);
      return transport;
    },
  };
}
