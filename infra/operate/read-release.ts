import { GetObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { parseJson } from '../../shared/json/codec.ts';
import type { Release } from '../manifests/release.ts';
import { type AwsOptions, CLIENT_OPTIONS } from './aws-clients.ts';

/** Fetches what a stack emitted, from the `s3://` URL in its output. */
export async function readRelease(url: string, aws: AwsOptions = CLIENT_OPTIONS): Promise<Release> {
  const { hostname: Bucket, pathname } = new URL(url);
  const { Body } = await new S3Client(aws)
    .send(new GetObjectCommand({ Bucket, Key: pathname.slice(1) }))
    .catch((cause: unknown) => {
      throw new Error(`cannot read the stack's release at ${url}`, { cause });
    });
  const release = parseJson((await Body?.transformToString()) ?? '') as Release;
  if (release.formatVersion !== 1)
    throw new Error('the stack was deployed by a newer Gatehouse; upgrade this one');
  return release;
}
