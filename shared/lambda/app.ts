import type { Context } from 'hono';
import { Hono } from 'hono/tiny';
import { type Authenticator, authenticatorFor } from '../callers/authenticate.ts';
import { describeError } from '../errors/describe.ts';
import type { Place } from '../naming/place.ts';
import { AUTHENTICATION_SHARE, functionLimitMs } from '../policy/time-limits.ts';
import { type AdmissionRequest, decodeReview, MAX_REVIEW_BYTES } from '../review/request.ts';
import { failureStatus, Refusal } from '../review/status.ts';
import type { ReadSecret } from '../secrets/store.ts';
import { reviewLine, type WriteLine } from '../telemetry/log.ts';
import {
  type Counter,
  metricFields,
  REMOVED_CLUSTER,
  UNKNOWN_CLUSTER,
} from '../telemetry/metrics.ts';
import {
  type GatewayEvent,
  type GatewayResult,
  type LambdaEnv,
  lambdaHandler,
  reply,
} from './adapter.ts';
import { type CallResult, encodeAnswer } from './answer.ts';
import { worthALine } from './log-lines.ts';
import { parseCallerSegment } from './paths.ts';
import { type FunctionSettings, PROBE_HEADER, type ProbeAnswer, stackOf } from './settings.ts';

export interface Call {
  readonly place: Place;
  /** What the path begins with: the function's name, or that of a policy that it holds. */
  readonly calledFunction: string;
  /** Those that the path of a bundle's webhook names. */
  readonly policies: readonly string[];
  /** The `performance.now()` by which the answer is due. */
  readonly endsAt: number;
}

export interface AppOptions {
  readonly settings: FunctionSettings;
  readonly readSecret: ReadSecret;
  readonly write: WriteLine;
  /** How long a call to this name may take; `undefined` if the function does not serve it. */
  limitMs(calledFunction: string): number | undefined;
  judge(request: AdmissionRequest, call: Call): Promise<CallResult>;
  probe(wanted: string, call: Call): Promise<ProbeAnswer>;
  warmUp?(): Promise<void>;
}

/** Tells a cluster that has left the config from a stranger. It decides nothing but an alarm. */
const API_SERVER_AGENT = 'kube-apiserver';
const PATH_SHAPE = '/<function>/<cluster>/<token>';

export interface AppHandler {
  (event: GatewayEvent): Promise<GatewayResult>;
  /** Awaited when the artifact is loaded. It never rejects. */
  prepare(): Promise<unknown>;
}

/** The Lambda handler of a function behind the gateway. */
export function appHandler(options: AppOptions): AppHandler {
  const authenticators = createAuthenticators(options);
  // One read readies the SDK and its connection for all. Each further one would be billed.
  const first = [...authenticators.values()].find(({ readAhead }) => readAhead);
  const prepare = () => Promise.all([first?.readAhead?.(), options.warmUp?.()]);
  return Object.assign(lambdaHandler(createApp(options, authenticators)), { prepare });
}

/** The one road for a request: authenticate, size, content type, decode, judge, encode, log. */
function createApp(
  options: AppOptions,
  authenticators: ReadonlyMap<string, Authenticator>,
): Hono<LambdaEnv> {
  const { settings, write } = options;
  // Paths hold tokens, so only a configured name is ever logged.
  const placeOf = (cluster: string, unknown = UNKNOWN_CLUSTER) => ({
    deployment: settings.deployment,
    function: settings.function,
    cluster: authenticators.has(cluster) ? cluster : unknown,
  });

  return new Hono<LambdaEnv>()
    .post('/:function/:caller/:token?', async (c) => {
      const started = performance.now();
      const calledFunction = c.req.param('function');
      const { cluster, policies } = parseCallerSegment(c.req.param('caller'));
      const limitMs = options.limitMs(calledFunction);
      if (limitMs === undefined) return c.notFound();
      if (c.env.requestContext.http.method !== 'POST') {
        throw new Refusal(405, 'the method must be POST');
      }
      const deadlineMs = Math.min(limitMs, patienceOf(c.env));
      await requireCaller(c, authenticators.get(cluster), deadlineMs);
      const place = placeOf(cluster);
      const call = { place, calledFunction, policies, endsAt: started + deadlineMs };
      const probe = c.env.headers?.[PROBE_HEADER];
      if (probe) return reply(200, await options.probe(probe, call));

      const review = decodeReview(bodyOf(c.env));
      const result = await options.judge(review.request, call);
      const answer = reply(200, encodeAnswer(review, result));
      const durationMs = performance.now() - started;
      const lines = worthALine(result.decisions).map((decision) => {
        const { function: name = decision.policy, origin } = decision.label ?? {};
        const { deployment, bundle } = settings;
        const source = {
          deployment,
          function: name,
          cluster: place.cluster,
          policy: origin?.name,
          bundle,
        };
        return reviewLine(source, review.request, decision, durationMs);
      });
      write(...lines);
      return answer;
    })
    .notFound(() => {
      throw new Refusal(404, `no webhook has this path; paths are ${PATH_SHAPE}`);
    })
    .onError((error, c) => {
      const { code, message } =
        error instanceof Refusal ? error : new Refusal(500, 'the function failed; see its log');
      const { cluster } = parseCallerSegment(c.req.path.split('/')[2]);
      const isApiServer = c.env.headers?.['user-agent']?.startsWith(API_SERVER_AGENT);
      write({
        event: 'refused',
        ...placeOf(cluster, isApiServer ? REMOVED_CLUSTER : UNKNOWN_CLUSTER),
        status: code,
        error: describeError(error, { stack: code === 500 }),
        ...metricFields(counterFor(code)),
      });
      return reply(code, failureStatus(code, message));
    });
}

function createAuthenticators({ settings, readSecret, write }: AppOptions) {
  const { deployment, tokenCacheSeconds } = settings;
  const entries = Object.entries(settings.clusters).map(([cluster, { auth }]) => {
    const onStoreFailure = (error: unknown) =>
      write({
        event: 'secret-store',
        deployment,
        function: settings.function,
        cluster,
        error: describeError(error),
        ...metricFields('SecretStoreFailures'),
      });
    return [
      cluster,
      authenticatorFor(
        { deployment: stackOf(settings), cluster, auth, tokenCacheSeconds },
        readSecret,
        onStoreFailure,
      ),
    ] as const;
  });
  return new Map(entries);
}

async function requireCaller(
  c: Context<LambdaEnv>,
  authenticator: Authenticator | undefined,
  deadlineMs: number,
) {
  const presented = {
    pathToken: c.req.param('token'),
    authorization: c.env.headers?.authorization,
    clientCertificate: c.env.requestContext.authentication?.clientCert?.clientCertPem,
  };
  const known = await authenticator
    ?.accepts(presented, Math.ceil(deadlineMs * AUTHENTICATION_SHARE))
    .catch((cause: unknown) => {
      const message =
        'the caller cannot be checked, because its token cannot be read from Secrets Manager';
      throw new Refusal(503, message, { cause });
    });
  // One answer for a wrong token and an unknown cluster, so that neither can be guessed apart.
  if (!known)
    throw new Refusal(401, 'the cluster or its credential is unknown; run `gatehouse doctor`');
}

/** The API server says how long it will wait, which is less when its webhook is out of date. */
function patienceOf({ rawQueryString = '' }: GatewayEvent): number {
  const [, seconds] = /^timeout=([1-9]\d*)s$/.exec(rawQueryString) ?? [];
  return seconds ? functionLimitMs(Number(seconds)) : Infinity;
}

function bodyOf({ body = '', headers, isBase64Encoded }: GatewayEvent): string {
  if (Buffer.byteLength(body, isBase64Encoded ? 'base64' : 'utf8') > MAX_REVIEW_BYTES) {
    throw new Refusal(413, `the body is larger than ${MAX_REVIEW_BYTES} bytes`);
  }
  if (!/^application\/json\s*(;|$)/i.test(headers?.['content-type'] ?? '')) {
    throw new Refusal(415, 'the content type must be application/json');
  }
  return isBase64Encoded ? Buffer.from(body, 'base64').toString() : body;
}

function counterFor(code: number): Counter {
  if (code === 401) return 'RefusedCallers';
  return code >= 500 ? 'Errors' : 'BadRequests';
}
