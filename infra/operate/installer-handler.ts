// The Lambda behind `installOnDeploy`. It is bundled by itself, and never imports CDK or the CLI.
import { setTimeout as sleep } from 'node:timers/promises';
import { isClusterError } from '../../shared/cluster/api.ts';
import { createClusterClient } from '../../shared/cluster/client.ts';
import { eksAccount } from '../../shared/cluster/eks-account.ts';
import { httpsTransport } from '../../shared/cluster/transport.ts';
import { describeError } from '../../shared/errors/describe.ts';
import { writeToStdout } from '../../shared/telemetry/log.ts';
import { webhooksIn } from '../manifests/webhook-configuration.ts';
import { installedConfigurations } from './apply.ts';
import { absentIfNoSuchResource } from './aws-clients.ts';
import { deployedClusterIn } from './deployed-cluster.ts';
import { install } from './install.ts';
import { readRelease } from './read-release.ts';
import { uninstall } from './uninstall.ts';

/** CloudFormation shows these to anyone who can read the stack, so the token is not among them. */
export interface InstallerProperties {
  readonly deployment: string;
  readonly cluster: string;
  readonly eks: string;
  readonly host: string;
  /** An `s3://` URL. It changes with its content, which is what triggers an update. */
  readonly release: string;
}

interface CustomResourceEvent {
  readonly RequestType: 'Create' | 'Update' | 'Delete';
  readonly ResponseURL: string;
  readonly StackId: string;
  readonly RequestId: string;
  readonly LogicalResourceId: string;
  /** What an earlier answer gave. A Create has none. */
  readonly PhysicalResourceId?: string;
  readonly ResourceProperties: InstallerProperties;
}

/** Kept back for the answer, without which CloudFormation would wait out its own timeout. */
const ANSWER_MS = 20_000;

/**
 * CloudFormation follows a failed Create with a Delete. Under this ID that does nothing, so that it
 * neither removes webhooks that were there before nor fails on a cluster that cannot be reached.
 */
const NOTHING_TO_UNDO = 'nothing-to-undo';

export async function handler(
  event: CustomResourceEvent,
  context: { getRemainingTimeInMillis(): number },
): Promise<void> {
  const {
    StackId,
    RequestId,
    LogicalResourceId,
    ResourceProperties: { deployment, eks },
  } = event;
  const signal = AbortSignal.timeout(context.getRemainingTimeInMillis() - ANSWER_MS);
  const progress = { needsUndo: event.RequestType !== 'Create' };
  const result = await reconcile(event, signal, progress).then(
    () => ({ Status: 'SUCCESS' }),
    (error: unknown) => ({
      Status: 'FAILED',
      Reason: describeError(error).slice(0, 1000),
    }),
  );
  writeToStdout({ event: 'install', deployment, eks, request: event.RequestType, ...result });
  const created = result.Status === 'SUCCESS' || progress.needsUndo;
  const newId = created ? `${deployment}/${eks}` : NOTHING_TO_UNDO;
  const answer = {
    ...result,
    StackId,
    RequestId,
    LogicalResourceId,
    PhysicalResourceId: event.RequestType === 'Delete' ? event.PhysicalResourceId : newId,
  };
  // Bytes, so that no content type is sent: the URL is signed for none.
  const response = await fetch(event.ResponseURL, {
    method: 'PUT',
    body: Buffer.from(JSON.stringify(answer)),
  });
  if (!response.ok) throw new Error(`CloudFormation refused the answer: HTTP ${response.status}`);
}

async function reconcile(
  { RequestType, PhysicalResourceId, ResourceProperties }: CustomResourceEvent,
  signal: AbortSignal,
  progress: { needsUndo: boolean },
): Promise<void> {
  if (RequestType === 'Delete' && PhysicalResourceId === NOTHING_TO_UNDO) return;
  const { deployment, cluster, eks, host, release } = ResourceProperties;
  const signIn = eksAccount(eks);
  const connection = await signIn({ signal, renew: false }).catch(absentIfNoSuchResource);
  if (!connection) {
    // A cluster that is gone must not keep the stack from going too.
    if (RequestType === 'Delete') return;
    throw new Error(`there is no EKS cluster ${eks}`);
  }
  const client = createClusterClient(httpsTransport(signIn), signal);
  const installation = {
    client,
    deployment,
    report: (message: string) => writeToStdout({ event: 'install', deployment, eks, message }),
  };
  await onceAuthorized(() => installedConfigurations(client, deployment));
  if (RequestType === 'Delete') return uninstall(installation);
  const deployed = await deployedClusterIn({ host, release: await readRelease(release) }, cluster);
  progress.needsUndo ||= !webhooksIn(await installedConfigurations(client, deployment)).some(
    ({ clientConfig }) => clientConfig.url?.startsWith(`https://${deployed.host}/`),
  );
  // There is no kubectl context to get wrong: the config names the cluster.
  await install(deployed, installation, { address: { server: connection.server }, force: true });
}

/** A new access entry takes some seconds to apply. */
async function onceAuthorized(call: () => Promise<unknown>, attemptsLeft = 30): Promise<void> {
  try {
    await call();
  } catch (error) {
    if (attemptsLeft === 0 || !(isClusterError(error, 401) || isClusterError(error, 403)))
      throw error;
    await sleep(2_000);
    await onceAuthorized(call, attemptsLeft - 1);
  }
}
