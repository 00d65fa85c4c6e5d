import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_TOKEN_CACHE_SECONDS } from '../../shared/callers/authenticate.ts';
import { RETRY_MS } from '../../shared/secrets/cache.ts';
import type { Release } from '../manifests/release.ts';
import { pathTokenOf, webhooksIn, withPathToken } from '../manifests/webhook-configuration.ts';
import {
  applyConfigurations,
  type Installation,
  installedConfigurations,
  requireOwnConfigurations,
} from './apply.ts';
import { type DeployedCluster, readTokens, tokenSecretOf } from './deployed-cluster.ts';
import { requireEndpoints } from './probe.ts';
import { newToken } from './tokens.ts';

/** How long a write to Secrets Manager is given to reach every reader. */
const STORE_LAG_MS = 2_000;

// Every step leaves a state in which the cluster's token is accepted, and all of that state is in
// the secret and the cluster. So a rotation can stop anywhere, and running it again continues it.

/** Makes the functions accept a second token, or resumes with the one that is staged. */
export async function stageToken(deployed: DeployedCluster): Promise<DeployedCluster> {
  const { token, next: resumed } = await readTokens(deployed);
  const tokens = { token, next: resumed ?? newToken() };
  if (!resumed) await deployed.secrets.write(tokenSecretOf(deployed), tokens);
  // After this long, every instance either knows the new token or may look it up on first sight,
  // however long it trusts the old one.
  await sleep(RETRY_MS + STORE_LAG_MS);
  const staged = { ...deployed, tokens };
  await requireEndpoints(staged, 'route');
  return staged;
}

/** Makes the old token invalid. Functions accept it until they next read the secret. */
export async function retireOldToken(deployed: DeployedCluster): Promise<void> {
  const { next } = await readTokens(deployed);
  if (!next) throw new Error('no rotation is under way');
  if (next !== deployed.tokens?.next)
    throw new Error('another rotation changed the token; run this one again');
  await deployed.secrets.write(tokenSecretOf(deployed), { token: next });
}

/** How long a retired token lingers. The deployed release says, since the config may be newer. */
export function describeLingering({
  tokenCacheSeconds: seconds = DEFAULT_TOKEN_CACHE_SECONDS,
}: Release): string {
  const lingering = `The old token stops working within ${spanOf(seconds)}.`;
  return seconds > DEFAULT_TOKEN_CACHE_SECONDS
    ? `${lingering} If it has leaked, lower tokenCacheSeconds and deploy now: that replaces every instance that remembers it.`
    : lingering;
}

function spanOf(seconds: number): string {
  if (seconds % 60 !== 0) return `${seconds} seconds`;
  return seconds === 60 ? 'a minute' : `${seconds / 60} minutes`;
}

/** The whole rotation of a token that is in the webhooks' URLs. */
export async function rotatePathToken(
  deployed: DeployedCluster,
  installation: Installation,
  graceSeconds: number,
): Promise<void> {
  const { client, deployment, report } = installation;
  const installed = () => installedConfigurations(client, deployment);
  await requireOwnConfigurations(installation, deployed.cluster.name);
  // Rotating through some other cluster would leave the real one with a dead token.
  const known = [deployed.tokens?.token, deployed.tokens?.next];
  if (
    !webhooksIn(await installed()).some((webhook) => known.includes(pathTokenOf(webhook) ?? ''))
  ) {
    throw new Error(
      `no webhook in this cluster has the token of ${deployed.cluster.name}; check --context, or run \`gatehouse install\``,
    );
  }

  report('staging a new token');
  const staged = await stageToken(deployed);
  const next = staged.tokens?.next ?? '';
  await applyConfigurations(installation, withPathToken(await installed(), next));
  report(`waiting ${graceSeconds} s for every API server to use it`);
  await sleep(graceSeconds * 1000);
  if (!webhooksIn(await installed()).every((webhook) => pathTokenOf(webhook) === next)) {
    throw new Error(
      'something put the old token back, so both stay valid; if a GitOps tool owns the webhooks, give it the output of `gatehouse manifests` and run this again',
    );
  }
  await retireOldToken(staged);
}
