import { storedAccount } from '../cluster/stored-account.ts';
import { httpsTransport, type SignIn, type Transport } from '../cluster/transport.ts';
import type { Services } from './services.ts';
import { type FunctionSettings, STORED_ACCOUNTS_VARIABLE, stackOf } from './settings.ts';

/** Holds the EKS name of a cluster where that is known only at deploy time, and so is not baked in. */
export function eksNameVariable(cluster: string): string {
  return `GATEHOUSE_EKS_${cluster.replaceAll('-', '_')}`;
}

/** `eksAccount` is passed in, so that only fleets with an EKS cluster ship its SDK. */
export function withClusterAccess(
  services: Services,
  settings: FunctionSettings,
  eksAccount?: (clusterName: string) => SignIn,
): Services {
  const transports = new Map<string, Transport>();

  function signInTo(cluster: string): SignIn {
    const eks = process.env[eksNameVariable(cluster)] ?? settings.clusters[cluster]?.eks;
    if (eks && eksAccount && !process.env[STORED_ACCOUNTS_VARIABLE]) return eksAccount(eks);
    const place = { deployment: stackOf(settings), function: settings.function, cluster };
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
