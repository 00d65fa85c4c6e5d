import type { Place } from '../naming/place.ts';
import { cachedSecret } from '../secrets/cache.ts';
import { accountSecretName, parseAccount } from '../secrets/layout.ts';
import type { ReadSecret } from '../secrets/store.ts';
import type { SignIn } from './transport.ts';

/** Signs in with the credentials that `install` stored for this function. */
export function storedAccount(place: Place, readSecret: ReadSecret): SignIn {
  const account = cachedSecret(async (signal) =>
    parseAccount(await readSecret(accountSecretName(place), signal)),
  );
  return async ({ signal, renew }) => {
    const { server, token, ...tls } = await account({ signal: () => signal, doubted: renew });
    return {
      server,
      options: { ...tls, headers: token ? { authorization: `Bearer ${token}` } : {} },
    };
  };
}
