import { Unavailable } from '../errors/unavailable.ts';
import { isRecord, ownValue } from '../json/values.ts';
import { commonName } from '../kubernetes/image-prefix.ts';
import { isLoopback } from './addresses.ts';
import { boundedCache, oncePerReview } from './cache.ts';
import { jsonIn } from './content.ts';
import { type Call, type Reply, senderFor } from './http.ts';
import { RegistryRefusal } from './refusal.ts';

/** How to reach one registry. */
export interface RegistryHost {
  /** Such as `ghcr.io` or `harbor.example.com:8443`. */
  readonly host: string;
  /** Called only if the registry asks for credentials. */
  readonly login?: Login;
  /** Another host that may be sent the credentials, in exchange for a token. */
  readonly tokenHost?: string;
  /** PEM, trusted beside the public authorities. With it, loopback is reached over HTTPS too. */
  readonly certificateAuthority?: string;
}

/** Gives `Basic <user:password in base64>`. */
export type Login = (signal: AbortSignal) => Promise<string>;

/** Asks for a path below `/v2/<repository>/`, signing in if the registry wants that. */
export type Session = (repository: string, path: string, call: Call) => Promise<Reply>;

/** Registries whose own token service is on another host. */
const TOKEN_HOSTS = { 'docker.io': 'auth.docker.io', 'registry.gitlab.com': 'gitlab.com' };
const MOST_TOKENS = 500;
const LONGEST_TOKEN_REPLY = 65_536;
/** What the token specification says of a reply without `expires_in`. */
const DEFAULT_TOKEN_SECONDS = 60;
const LONGEST_TOKEN_SECONDS = 3600;

export function openSession(settings: RegistryHost): Session {
  const { host, login, certificateAuthority, tokenHost = ownValue(TOKEN_HOSTS, host) } = settings;
  const address = `https://${host === 'docker.io' ? 'registry-1.docker.io' : host}`;
  if (!URL.canParse(address)) throw new RegistryRefusal(`${host} is not a valid host`);
  const isPlain = isLoopback(new URL(address)) && !certificateAuthority;
  const origin = new URL(isPlain ? `http://${host}` : address);
  const send = senderFor(host, origin, certificateAuthority);
  const tokens = boundedCache<string>(MOST_TOKENS);
  const once = oncePerReview<string>();
  /** The registry's last `WWW-Authenticate`. Knowing it saves each repository a refused call. */
  let challenge = '';

  const isOwn = (url: URL) => [origin.host, commonName(tokenHost ?? '')].includes(url.host);
  const signIn = async (signal: AbortSignal) => login && once(signal, '', () => login(signal));
  const rejected = () =>
    new Unavailable(`the registry ${host} rejects the credentials that are configured for it`);
  const denied = (repository: string, status: number, note = '') =>
    new RegistryRefusal(
      `${host} denies access to ${repository} (${status}${note}); check the name, and that the policy has credentials that can pull it`,
    );

  // A 401 may be about the credentials, which is an outage, or about one repository, which a tenant
  // chooses. Signing in to no repository, as `docker login` does, tells the two apart.
  const statusOf = async (url: URL, signal: AbortSignal, authorization?: string) =>
    (await send(url, { authorization, mostBytes: LONGEST_TOKEN_REPLY, signal })).status;

  async function requireGoodPassword(authorization: string | undefined, signal: AbortSignal) {
    if (!authorization?.startsWith('Basic ')) return;
    const base = new URL('/v2/', origin);
    // Where anyone may ask this, an answer says nothing of the password.
    const isGuarded = (await statusOf(base, signal)) === 401;
    if (!isGuarded || (await statusOf(base, signal, authorization)) !== 200) throw rejected();
  }

  async function fetchToken(repository: string, signal: AbortSignal): Promise<string> {
    const url = tokenUrl(challenge, repository);
    if (!url) throw new RegistryRefusal(`${host} names no usable token service`);
    const authorization = isOwn(url) ? await signIn(signal) : undefined;
    const reply = await send(url, { authorization, mostBytes: LONGEST_TOKEN_REPLY, signal });
    if (authorization && asksToSignIn(reply)) {
      const unscoped = new URL(url);
      unscoped.searchParams.delete('scope');
      if ((await statusOf(unscoped, signal, authorization)) !== 200) throw rejected();
    }
    if (reply.status !== 200) throw denied(repository, reply.status, withheldNote(url));
    const { token, seconds } = tokenIn(reply.body);
    if (!token) throw new Unavailable(`the token service of the registry ${host} gave no token`);
    tokens.set(repository, `Bearer ${token}`, { until: Date.now() + seconds * 900 });
    return `Bearer ${token}`;
  }

  function withheldNote(url: URL | undefined): string {
    return login && url && !isOwn(url)
      ? `; ${url.host} is not its tokenHost, so it got no credentials`
      : '';
  }

  /** `refused` is what was sent before, and must not be sent again. */
  function authorize(repository: string, signal: AbortSignal, refused?: string) {
    if (/^basic\b/i.test(challenge)) return signIn(signal);
    if (!/^bearer\b/i.test(challenge)) return undefined;
    const held = tokens.get(repository);
    if (held && held !== refused) return held;
    return once(signal, `${repository} ${held}`, () => fetchToken(repository, signal));
  }

  return async (repository, path, call) => {
    const url = new URL(`/v2/${repository}/${path}`, origin);
    let authorization = await authorize(repository, call.signal);
    let reply = await send(url, { ...call, authorization });
    if (asksToSignIn(reply)) {
      challenge = reply.headers['www-authenticate'] ?? '';
      authorization = await authorize(repository, call.signal, authorization);
      if (authorization) reply = await send(url, { ...call, authorization });
      if (asksToSignIn(reply)) await requireGoodPassword(authorization, call.signal);
    }
    if (reply.status !== 401 && reply.status !== 403) return reply;
    throw denied(repository, reply.status, withheldNote(tokenUrl(challenge, repository)));
  };
}

/** Where a redirect leads has no say in where credentials go. */
function asksToSignIn({ status, isForeign }: Reply): boolean {
  return status === 401 && !isForeign;
}

/** The scope is ours to say: a challenge could ask for a token that pushes. */
function tokenUrl(challenge: string, repository: string): URL | undefined {
  const parameter = (name: string) =>
    new RegExp(`[ ,]${name}=(?:"([^"]*)"|([^ ,]*))`, 'i').exec(challenge)?.slice(1).join('');
  const realm = parameter('realm') ?? '';
  if (!/^bearer\b/i.test(challenge) || !URL.canParse(realm)) return undefined;
  const url = new URL(realm);
  const service = parameter('service');
  if (service) url.searchParams.set('service', service);
  url.searchParams.set('scope', `repository:${repository}:pull`);
  return url;
}

function tokenIn(body: Buffer): { token?: string; seconds: number } {
  const parsed = jsonIn(body);
  const { access_token, token = access_token, expires_in } = isRecord(parsed) ? parsed : {};
  return {
    token: typeof token === 'string' && /^[!-~]+$/.test(token) ? token : undefined,
    seconds: Math.min(Number(expires_in) || DEFAULT_TOKEN_SECONDS, LONGEST_TOKEN_SECONDS),
  };
}
