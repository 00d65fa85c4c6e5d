import { DescribeClusterCommand, EKSClient } from '@aws-sdk/client-eks';
import { SignatureV4 } from '@smithy/signature-v4';
import { awsRequestHandler } from '../connections/aws.ts';
import type { SignIn } from './transport.ts';

/** EKS accepts a token for 15 minutes. */
const TOKEN_REUSE_MS = 10 * 60_000;

/** Signs in to an EKS cluster in this region as the function's IAM role. */
export function eksAccount(clusterName: string): SignIn {
  const eks = new EKSClient({ requestHandler: awsRequestHandler() });
  let address: { server: string; ca: string } | undefined;
  let signed = { token: '', at: Number.NEGATIVE_INFINITY };
  return async ({ signal, renew }) => {
    if (!address || renew || Date.now() - signed.at > TOKEN_REUSE_MS) {
      // Asked each time, since a cluster can be recreated under its name.
      address = await describe(eks, clusterName, signal).catch((error: unknown) => {
        if (!address) throw error;
        return address;
      });
      signed = { token: await presignToken(eks, clusterName), at: Date.now() };
    }
    return {
      server: address.server,
      options: { ca: address.ca, headers: { authorization: `Bearer ${signed.token}` } },
    };
  };
}

async function describe(eks: EKSClient, name: string, abortSignal: AbortSignal) {
  const { cluster } = await eks.send(new DescribeClusterCommand({ name }), { abortSignal });
  const ca = cluster?.certificateAuthority?.data;
  if (!cluster?.endpoint || !ca) throw new Error(`the EKS cluster ${name} has no endpoint yet`);
  return { server: cluster.endpoint, ca: Buffer.from(ca, 'base64').toString() };
}

/** The token is a presigned STS call, which the cluster makes to learn who signed it. */
async function presignToken({ config }: EKSClient, clusterName: string): Promise<string> {
  const region = await config.region();
  // The SDK knows each partition's DNS suffix, and STS shares it with EKS.
  const { url: eksUrl } = config.endpointProvider({ Region: region });
  const hostname = eksUrl.hostname.replace(/^eks\./, 'sts.');
  const signer = new SignatureV4({
    service: 'sts',
    region,
    credentials: config.credentials,
    sha256: config.sha256,
  });
  const { query = {} } = await signer.presign(
    {
      method: 'GET',
      protocol: 'https:',
      hostname,
      path: '/',
      query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
      headers: { host: hostname, 'x-k8s-aws-id': clusterName },
    },
    { expiresIn: 60 },
  );
  const url = `https://${hostname}/?${new URLSearchParams(query as Record<string, string>)}`;
  return `k8s-aws-v1.${Buffer.from(url).toString('base64url')}`;
}
