import { callApi, pathOf } from '../../shared/cluster/api.ts';
import { accountNamespace } from '../../shared/cluster/identity.ts';
import { ServiceAccount } from '../../shared/kubernetes/resources.ts';
import type { Place } from '../../shared/naming/place.ts';
import type { StoredAccount } from '../../shared/secrets/layout.ts';
import type { Kubeconfig } from '../operate/kubeconfig.ts';

/** What `install` would have stored for a function. */
export type AccountFor = (place: Place) => Promise<StoredAccount>;

/** Functions act as the kubeconfig's user or, with `ownAccounts`, under their generated RBAC. */
export function accountsThrough(
  kubeconfig: Kubeconfig | undefined,
  { ownAccounts = false } = {},
): AccountFor {
  return async (place) => {
    if (!kubeconfig) throw new Error('pass --kubeconfig to let functions read a cluster');
    const account = await kubeconfig.account();
    if (!ownAccounts) return account;
    const { status } = await callApi<{ status: { token: string } }>(
      kubeconfig.transport,
      AbortSignal.timeout(10_000),
      {
        method: 'POST',
        path: pathOf(
          { ...ServiceAccount, subresource: 'token' },
          { namespace: accountNamespace(place.deployment), name: place.function },
        ),
        purpose: `create a token for ${place.function}`,
        body: { spec: {} },
      },
    );
    return { ...account, cert: undefined, key: undefined, token: status.token };
  };
}

/** A job's own account where it is installed, since webhooks may know the job by it. */
export function ownAccountsIfInstalled(kubeconfig: Kubeconfig): AccountFor {
  const own = accountsThrough(kubeconfig, { ownAccounts: true });
  return (place) => own(place).catch(() => kubeconfig.account());
}
