import type { Context } from 'hono';
import { Hono } from 'hono/tiny';
import { type Authenticate, authenticatorFor } from '../callers/authenticate.ts';
import { describeError } from '../errors/describe.ts';
import type { Place } from '../naming/place.ts';
import { MAX_DEADLINE_SHARE } from '../policy/bind.ts';
import type { Decision } from '../policy/decision.ts';
import { type AdmissionRequest, decodeReview, MAX_REVIEW_BYTES } from '../review/request.ts';
import { failureStatus, Refusal } from '../review/status.ts';
import type { ReadSecret } from '../secrets/store.ts';
import { reviewLine, type WriteLine } from '../telemetry/log.ts';
import { type Counter, metricFields, UNKNOWN_CLUSTER } from '../telemetry/metrics.ts';
import { type GatewayEvent, type LambdaEnv, reply } from './adapter.ts';
import { encodeAnswer } from './answer.ts';
import {
  FALLBACK_FUNCTION,
  type FunctionSettings,
  PROBE_HEADER,
  type ProbeAnswer,
} from './settings.ts';

export interface Call {
  readonly place: Place;
  /** The function that the URL names, which differs from `place` only in the fallback. */
  readonly calledFunction: string;
  /** What authentication has left of the deadline. */
  readonly remainingMs: number;
}

export interface AppOptions {
  readonly settings: FunctionSettings;
  readonly deadlineMs: number;
  readonly readSecret: ReadSecret;
  readonly write: WriteLine;
  judge(request: AdmissionRequest, call: Call): Promise<Decision>;
  probe(wanted: string, call: Call): Promise<ProbeAnswer>;
  /** Counts every review as this, in place of its verdict. */
  readonly counter?: Counter;
}

const PATH_SHAPE = '/<function>/<cluster>/<token>';

/** The one road for a request: authenticate, size, content type, decode, judge, encode, log. */
export function createApp(options: AppOptions): Hono<LambdaEnv> {
  const { settings, write } = options;
  const authenticators = createAuthenticators(options);
  // Paths hold tokens, so only a configured name is ever logged.
  const placeOf = (cluster = '') => ({
    deployment: settings.deployment,
    function: settings.function,
    cluster: authenticators.has(cluster) ? cluster : UNKNOWN_CLUSTER,
  });

  return new Hono<LambdaEnv>()
    .post('/:function/:cluster/:token?', async (c) => {
      const started = performance.now();
      const { function: calledFunction, cluster } = c.req.param();
      if (![calledFunction, FALLBACK_FUNCTION].includes(settings.function)) return c.notFound();
      if (c.env.requestContext.http.method !== 'POST') {
        throw new Refusal(405, 'the method must be POST');
      }
      const deadlineMs = Math.min(options.deadlineMs, patienceOf(c.env));
      await requireCaller(c, authenticators.get(cluster), deadlineMs);
      const place = placeOf(cluster);
      const call = {
        place,
        calledFunction,
        remainingMs: deadlineMs - (performance.now() - started),
      };
      const probe = c.env.headers?.[PROBE_HEADER];
      if (probe) return reply(200, await options.probe(probe, call));

      const review = decodeReview(bodyOf(c.env));
      const decision = await options.judge(review.request, call);
      const answer = reply(200, encodeAnswer(review, decision));
      const { mode } = settings.clusters[cluster] ?? {};
      const durationMs = performance.now() - started;
      write(
        reviewLine(place, review.request, decision, { mode, durationMs, counter: options.counter }),
      );
      return answer;
    })
    .notFound(() => {
      throw new Refusal(404, `no webhook has this path; paths are ${PATH_SHAPE}`);
    })
    .onError((error, c) => {
      const { code, message } =
        error instanceof Refusal ? error : new Refusal(500, 'the function failed; see its log');
      write({
        event: 'refused',
        ...placeOf(c.req.path.split('/')[2]),
        status: code,
        error: describeError(error, { stack: code === 500 }),
        ...metricFields(counterFor(code)),
      });
      return reply(code, failureStatus(code, message));
    });
}

function createAuthenticators({ settings, readSecret, write }: AppOptions) {
  const { deployment } = settings;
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
      authenticatorFor({ deployment, cluster, auth }, readSecret, onStoreFailure),
    ] as const;
  });
  return new Map(entries);
}

async function requireCaller(
  c: Context<LambdaEnv>,
  authenticate: Authenticate | undefined,
  deadlineMs: number,
) {
  const presented = {
    pathToken: c.req.param('token'),
    authorization: c.env.headers?.authorization,
    clientCertificate: c.env.requestContext.authentication?.clientCert?.clientCertPem,
  };
  // Half, so that a slow store leaves the policy time to run.
  const known = await authenticate?.(presented, Math.ceil(deadlineMs / 2)).catch(
    (cause: unknown) => {
      const message =
        'the caller cannot be checked, because its token cannot be read from Secrets Manager';
      throw new Refusal(503, message, { cause });
    },
  );
  // One answer for a wrong token and an unknown cluster, so that neither can be guessed apart.
  if (!known)
    throw new Refusal(401, 'the cluster or its credential is unknown; run `gatehouse doctor`');
}

/** The API server says how long it will wait, which is less when its webhook is out of date. */
function patienceOf({ rawQueryString = '' }: GatewayEvent): number {
  const [, seconds] = /^timeout=([1-9]\d*)s$/.exec(rawQueryString) ?? [];
  return seconds ? Number(seconds) * 1000 * MAX_DEADLINE_SHARE : Infinity;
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
