import type { MutatingWebhook } from 'kubernetes-types/admissionregistration/v1.js';
import { PROBE_HEADER, type ProbeAnswer } from '../../shared/lambda/settings.ts';
import { functionOf, webhooksIn } from '../manifests/webhook-configuration.ts';
import { configurationsOf, type DeployedCluster, newestToken } from './deployed-cluster.ts';
import { type HttpAnswer, postJson } from './post.ts';
import { retry } from './retry.ts';

/** Something that is wrong, and what to do about it. */
export interface Fault {
  readonly problem: string;
  readonly remedy: string;
}

export type ProbeDepth = 'route' | 'access';

const UNTRUSTED = /CERT|UNABLE_TO_VERIFY|UNABLE_TO_GET_ISSUER/;
/** After a deploy, new routes, IAM grants and EKS access entries each take seconds to apply. */
export const PROBE_PATIENCE_SECONDS = 30;

/** Calls a webhook as its cluster would. With `access`, the function also tries that cluster. */
async function probe(
  deployed: DeployedCluster,
  webhook: MutatingWebhook,
  depth: ProbeDepth,
): Promise<Fault | undefined> {
  const { auth, name: cluster } = deployed.cluster;
  if (auth === 'mtls' && !deployed.clientCertificate) {
    throw new Error(
      `${cluster} uses mutual TLS; pass --client-cert and --client-key, so that its endpoints can be probed`,
    );
  }
  const { url = '', caBundle = '' } = webhook.clientConfig;
  try {
    const answer = await postJson(url, '{}', {
      ca: Buffer.from(caBundle, 'base64'),
      headers: {
        [PROBE_HEADER]: depth,
        ...(auth === 'bearer' && { authorization: `Bearer ${newestToken(deployed)}` }),
      },
      signal: AbortSignal.timeout((webhook.timeoutSeconds ?? 10) * 1000),
      ...deployed.clientCertificate,
    });
    return faultInAnswer(answer, functionOf(webhook), cluster);
  } catch (error) {
    return faultInConnection(
      (error as NodeJS.ErrnoException).code ?? 'not a Gatehouse answer',
      deployed.host,
    );
  }
}

function faultInAnswer(
  { status, body }: HttpAnswer,
  name: string,
  cluster: string,
): Fault | undefined {
  if (status === 401) {
    return {
      problem: `${name} refuses this cluster's credential`,
      remedy:
        'if its alias was rolled back past this cluster, run `cdk deploy`; under mutual TLS, check the common name',
    };
  }
  if (status !== 200) {
    return {
      problem: `the route of ${name} is dead: HTTP ${status}`,
      remedy: `read \`gatehouse logs ${name}\`, then roll back or run \`cdk deploy\``,
    };
  }
  const answer: ProbeAnswer = JSON.parse(body);
  if (answer.function !== name) {
    return {
      problem: `the route of ${name} is dead: the fallback answers, and allows everything`,
      remedy: 'restore it with `cdk deploy --revert-drift`',
    };
  }
  if (answer.queueProblem) {
    return {
      problem: `${name} cannot send to its job's queue: ${answer.queueProblem}`,
      remedy: 'restore the queue with `cdk deploy --revert-drift`, or set wake to false',
    };
  }
  if (!answer.accessProblems?.length) return undefined;
  return {
    problem: `${name} cannot read its cluster: ${answer.accessProblems.join('; ')}`,
    remedy: `run \`gatehouse install --cluster ${cluster}\`; if there is no answer, check \`access\` and \`vpc\` in the config`,
  };
}

function faultInConnection(code: string, host: string): Fault {
  if (UNTRUSTED.test(code)) {
    return {
      problem: `the caBundle does not trust ${host} (${code})`,
      remedy: "set caBundleFile to the roots of the endpoint's certificate, and run `cdk deploy`",
    };
  }
  return {
    problem: `${host} does not answer (${code})`,
    remedy: 'check the stack and its DNS; if the cluster is locked out, run `gatehouse uninstall`',
  };
}

/**
 * Probes each webhook, and returns those that fail. A function gets one call at a time, since
 * probes share its reserved concurrency with the clusters' reviews.
 */
export async function probeAll(
  deployed: DeployedCluster,
  webhooks: readonly MutatingWebhook[],
  depth: ProbeDepth,
): Promise<Map<MutatingWebhook, Fault>> {
  const probeFunction = async (name: string) => {
    const failed: [MutatingWebhook, Fault][] = [];
    for (const webhook of webhooks.filter((each) => functionOf(each) === name)) {
      const fault = await probe(deployed, webhook, depth);
      if (fault) failed.push([webhook, fault]);
    }
    return failed;
  };
  const functions = [...new Set(webhooks.map(functionOf))];
  return new Map((await Promise.all(functions.map(probeFunction))).flat());
}

class EndpointsFailed extends Error {}

/** Throws unless every webhook answers within `patienceMs`. */
export async function requireEndpoints(
  deployed: DeployedCluster,
  depth: ProbeDepth,
  patienceMs = PROBE_PATIENCE_SECONDS * 1000,
): Promise<void> {
  let unanswered = webhooksIn(configurationsOf(deployed));
  const probeUnanswered = async () => {
    const failed = await probeAll(deployed, unanswered, depth);
    if (failed.size === 0) return;
    unanswered = [...failed.keys()];
    const lines = [...failed.values()].map(({ problem, remedy }) => `${problem}; ${remedy}`);
    throw new EndpointsFailed(
      [...new Set(lines), 'The webhooks were left as they were.'].join('\n'),
    );
  };
  await retry(probeUnanswered, { patienceMs, passes: (error) => error instanceof EndpointsFailed });
}
