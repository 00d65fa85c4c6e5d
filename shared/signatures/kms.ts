import { createPublicKey, type KeyObject } from 'node:crypto';
import { GetPublicKeyCommand, KMSClient } from '@aws-sdk/client-kms';

export async function fetchPublicKey(
  { id, region }: { id: string; region?: string },
  abortSignal: AbortSignal,
): Promise<KeyObject> {
  const client = new KMSClient({ region, maxAttempts: 2 });
  const { PublicKey } = await client.send(new GetPublicKeyCommand({ KeyId: id }), { abortSignal });
  return createPublicKey({ key: Buffer.from(PublicKey ?? []), type: 'spki', format: 'der' });
}
