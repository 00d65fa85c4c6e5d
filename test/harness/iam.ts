// Holds the calls that code really makes to AWS against the policies that it will run with.
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { closeNow, listenOnLoopback } from '../../infra/gateway/loopback.ts';
import { packagePath } from '../../infra/package-root.ts';
import { readCall } from './aws-calls.ts';

/** The access key of the commands. Each function's is its name. */
export const OPERATOR = 'operator';

/** The statements of the policy that the manual gives to operators, by caller. */
export function operatorPolicy() {
  const manual = readFileSync(packagePath('docs/operate/operations.md'), 'utf8');
  return { [OPERATOR]: JSON.parse(/```json\n(.*?)```/s.exec(manual)[1]).Statement };
}

/** Why IAM would refuse any of these calls. `policies` maps a caller to its statements. */
export function refusals(calls, policies) {
  const reasons = calls.flatMap(({ caller, name, needs }) =>
    needs
      ? Object.entries(needs)
          .filter(([action, resource]) => !allows(policies[caller] ?? [], action, resource))
          .map(([action, resource]) => `${caller} may not ${action} on ${resource}`)
      : `${caller} called ${name}, which the table in aws-calls.ts lacks`,
  );
  return [...new Set(reasons)];
}

/** The same policies, with one action taken from one caller. */
export function withoutGrant(policies, caller, action) {
  const statements = policies[caller].map((statement) => ({
    ...statement,
    Action: [statement.Action].flat().filter((each) => each !== action),
  }));
  return { ...policies, [caller]: statements };
}

function allows(statements, action, resource) {
  return statements.some(({ Sid, Effect, Action, Resource, ...rest }) => {
    if (Effect !== 'Allow' || Object.keys(rest).length > 0)
      throw new Error('only plain Allow statements can be evaluated');
    return matches(Action, action) && matches(Resource, resource);
  });
}

function matches(patterns, text) {
  const source = (pattern) =>
    pattern.replace(/\W/g, (sign) => ({ '*': '.*', '?': '.' })[sign] ?? `\\${sign}`);
  return [patterns].flat().some((pattern) => new RegExp(`^${source(pattern)}$`).test(text));
}

/**
 * An AWS endpoint that enforces `policies`, and passes what they allow to the URL that
 * `endpointFor(call)` gives. Both can be replaced while it runs. It keeps all `calls`, and the
 * reason for each that it `refused`. `close` throws if any is left in that list.
 */
export async function startIam({ policies, endpointFor }) {
  const server = createServer(async (incoming, response) => {
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const call = readCall(incoming, body);
    const reasons = refusals([call], iam.policies);
    iam.calls.push(call);
    iam.refused.push(...reasons);
    if (reasons.length > 0) return deny(call, response, reasons.join('; '));
    const { method, headers, url } = incoming;
    request(iam.endpointFor(call) + url, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    )
      .on('error', () => response.destroy())
      .end(body);
  });
  const iam = {
    url: `http://${await listenOnLoopback(server)}`,
    policies,
    endpointFor,
    calls: [],
    refused: [],
    async close() {
      await closeNow(server);
      if (iam.refused.length > 0)
        throw new Error(`IAM would refuse:\n${[...new Set(iam.refused)].join('\n')}`);
    },
  };
  return iam;
}

function deny({ service }, response, message) {
  const error = `<Error><Code>AccessDenied</Code><Message>${message}</Message></Error>`;
  const xml = { s3: error, cloudformation: `<ErrorResponse>${error}</ErrorResponse>` }[service];
  if (xml) return response.writeHead(403).end(xml);
  response.writeHead(403, { 'x-amzn-errortype': 'AccessDeniedException' });
  response.end(JSON.stringify({ message }));
}
