import { request } from 'node:http';
import { createServer } from 'node:https';
import { createAuthority, issueServerCertificate } from '../../infra/gateway/certificates.ts';
import { closeNow, listenOnLoopback } from '../../infra/gateway/loopback.ts';

const PUNCTUATION = '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~';
const OWN_ENDPOINT = 'EndpointBeforeBridge';
const API_URL = /^https:\/\/(\w+)\.execute-api\.[\w-]+\.amazonaws\.com$/;

/**
 * Everything in which the rehearsal departs from a real deployment. Each `apply` edits the
 * synthesized template before the CDK CLI reads it.
 */
export const BRIDGES = [
  {
    name: 'saved queries',
    gap: 'MiniStack lacks AWS::Logs::QueryDefinition, so those resources are left out.',
    apply({ Resources }) {
      for (const [id, { Type }] of Object.entries(Resources)) {
        if (Type === 'AWS::Logs::QueryDefinition') delete Resources[id];
      }
    },
  },
  {
    name: 'metric math',
    gap: 'MiniStack refuses an alarm with metric math, so such an alarm watches a placeholder.',
    apply({ Resources }) {
      for (const { Type, Properties } of Object.values(Resources)) {
        if (Type !== 'AWS::CloudWatch::Alarm' || !Properties.Metrics) continue;
        delete Properties.Metrics;
        Object.assign(Properties, { Namespace: 'Rehearsal', MetricName: 'Placeholder' });
      }
    },
  },
  {
    name: 'token alphabet',
    gap: 'MiniStack ignores ExcludePunctuation, so where it is set the characters are spelled out.',
    apply({ Resources }) {
      for (const { Properties } of Object.values(Resources)) {
        const rule = Properties?.GenerateSecretString;
        if (rule?.ExcludePunctuation)
          rule.ExcludeCharacters = PUNCTUATION + (rule.ExcludeCharacters ?? '');
      }
    },
  },
  {
    name: 'API front',
    gap: "MiniStack's API is not at the stack's amazonaws.com URL, so the output names a TLS front on loopback that forwards to it in its account, and caBundleFile trusts the front.",
    apply({ Outputs }, { frontUrl }) {
      const [, output] = Object.entries(Outputs).find(([key]) => key.endsWith('Endpoint'));
      Outputs[OWN_ENDPOINT] = { Value: output.Value };
      output.Value = frontUrl;
    },
  },
  {
    name: 'service front',
    gap: 'MiniStack speaks plain HTTP, which the policies of the bootstrap bucket and of a queue deny, so both CLIs call it through a second TLS front, as do the functions.',
    apply({ Resources }, { servicesUrl, servicesCaFile }) {
      for (const { Properties } of Object.values(Resources)) {
        const variables = Properties?.Environment?.Variables;
        if (!variables) continue;
        // This also keeps MiniStack from turning a function's calls to its cluster into plain HTTP.
        variables.AWS_ENDPOINT_URL = servicesUrl;
        variables.NODE_EXTRA_CA_CERTS = servicesCaFile;
      }
    },
  },
];

/** Forwards to the API that the stack's own output names, so a wrong output reaches nothing. */
export function startApiFront(account, stackName) {
  let host;
  // MiniStack looks for an API only in the account that a request names.
  const owner = account.id && { authorization: `AWS ${account.id}:unsigned` };
  return startTlsFront(account, async (incoming) => {
    Object.assign(incoming.headers, owner);
    if (host) return host;
    const { Outputs } = await account.stack(stackName);
    const { OutputValue } = Outputs.find(({ OutputKey }) => OutputKey === OWN_ENDPOINT);
    const [, apiId] = API_URL.exec(OutputValue);
    host = `${apiId}.execute-api.localhost`;
    return host;
  });
}

/** Forwards to AWS's own services. The host stays, since it is signed. */
export async function startServiceFront(account) {
  const down = new Set();
  const front = await startTlsFront(account, ({ headers }) => {
    const region = /Credential=\w+\/\d+\/([\w-]+)\//.exec(headers.authorization)?.[1];
    if (down.has(region)) throw new Error(`${region} is down`);
    return headers.host;
  });
  return { ...front, refuse: (region) => down.add(region) };
}

async function startTlsFront({ endpoint }, hostFor) {
  const authority = await createAuthority();
  const server = createServer(await issueServerCertificate(authority), (incoming, response) => {
    forward(incoming, response).catch(() => response.destroy());
  });

  async function forward(incoming, response) {
    const { method, url: path } = incoming;
    const host = await hostFor(incoming);
    const headers = { ...incoming.headers, host, 'x-forwarded-proto': 'https' };
    const forwarded = request(endpoint, { method, path, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(forwarded.on('error', () => response.destroy()));
  }

  return {
    url: `https://${await listenOnLoopback(server)}`,
    ca: authority.cert,
    close: () => closeNow(server),
  };
}
