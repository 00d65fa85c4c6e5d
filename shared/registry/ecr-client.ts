import { ECRClient } from '@aws-sdk/client-ecr';
import { awsRequestHandler } from '../connections/aws.ts';

const MOST_CLIENTS = 100;
const clients = new Map<string, ECRClient>();

export function ecrClientIn(region: string): ECRClient {
  // Under a wildcard, a requester can make up regions without end.
  if (clients.size >= MOST_CLIENTS) clients.clear();
  const client =
    clients.get(region) ??
    new ECRClient({ region, maxAttempts: 3, requestHandler: awsRequestHandler() });
  clients.set(region, client);
  return client;
}
