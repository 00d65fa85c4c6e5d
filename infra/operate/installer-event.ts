// What CloudFormation and the installer say to each other.

/** CloudFormation shows these to anyone who can read the stack, so the token is not among them. */
export interface InstallerProperties {
  readonly deployment: string;
  /** Of a named stack. */
  readonly stack?: string;
  readonly cluster: string;
  readonly eks: string;
  readonly host: string;
  /** An `s3://` URL. It changes with its content, which is what triggers an update. */
  readonly release: string;
}

export interface InstallerEvent {
  readonly RequestType: 'Create' | 'Update' | 'Delete';
  readonly ResponseURL: string;
  readonly StackId: string;
  readonly RequestId: string;
  readonly LogicalResourceId: string;
  /** What an earlier answer gave. A Create has none. */
  readonly PhysicalResourceId?: string;
  readonly ResourceProperties: InstallerProperties;
}

/** How the resource came by its webhooks. The physical ID records it, for the Delete to read. */
export type Origin =
  /** The resource put the webhooks in, so a rollback takes them out. */
  | 'installed'
  /** The cluster was installed already, so a rollback leaves it that way. */
  | 'adopted'
  /** A Create failed before it changed any webhook. CloudFormation still sends a Delete. */
  | 'untouched';

/** Users' stacks hold these IDs, so they are fixed. */
export function physicalIds({ deployment, eks }: InstallerProperties): Record<Origin, string> {
  return {
    installed: `${deployment}/${eks}`,
    adopted: `${deployment}/${eks}/adopted`,
    untouched: 'nothing-to-undo',
  };
}

/** `undefined` for the ID of another cluster, or the one that CloudFormation invents when it cancels a Create. */
export function originOf(event: InstallerEvent): Origin | undefined {
  const ids = physicalIds(event.ResourceProperties);
  const origins = Object.keys(ids) as Origin[];
  return origins.find((origin) => ids[origin] === (event.PhysicalResourceId ?? ids.installed));
}

const ANSWER_LIMIT_MS = 20_000;

export async function answer(
  { ResponseURL, StackId, RequestId, LogicalResourceId }: InstallerEvent,
  result: { Status: 'SUCCESS' | 'FAILED'; Reason?: string; PhysicalResourceId: string },
): Promise<void> {
  // The URL is signed for a request without a content type, and `fetch` adds one to a string.
  const body = Buffer.from(JSON.stringify({ ...result, StackId, RequestId, LogicalResourceId }));
  const signal = AbortSignal.timeout(ANSWER_LIMIT_MS);
  const put = () => fetch(ResponseURL, { method: 'PUT', body, signal });
  // A connection that was kept while the function slept may be dead.
  const response = await put().catch(put);
  if (!response.ok) throw new Error(`CloudFormation refused the answer: HTTP ${response.status}`);
}
