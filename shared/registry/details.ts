import { isRecord } from '../json/values.ts';
import { formatImage, type Image } from '../kubernetes/image.ts';
import type { RegistryClient } from './client.ts';
import { canRun, jsonIn, type Manifest } from './content.ts';
import { RegistryRefusal } from './refusal.ts';

/** What `readImage` finds. */
export interface ImageDetails {
  /** What the reference names: for a multi-platform image, the index. */
  readonly digest: string;
  readonly index?: Manifest;
  readonly manifest: Manifest;
  /** The image's configuration, with its `config.User`, `config.Labels`, `created` and so on. */
  readonly config: Readonly<Record<string, unknown>>;
}

/**
 * An image's manifest and configuration, or `undefined` if there is no such image. Of an index it
 * takes `platform`, or else the first image that a node could run.
 */
export async function readImage(
  client: RegistryClient,
  image: Image,
  { signal, platform = 'linux/amd64' }: { signal: AbortSignal; platform?: string },
): Promise<ImageDetails | undefined> {
  const named = await client.manifest(image, signal);
  if (!named) return undefined;
  const images = named.manifests.filter(canRun);
  const chosen =
    images.find((each) => `${each.platform?.os}/${each.platform?.architecture}` === platform) ??
    images[0];
  const manifest = chosen
    ? await client.manifest({ ...image, digest: chosen.digest }, signal)
    : named;
  const config = manifest?.config && jsonIn(await client.blob(image, manifest.config, signal));
  if (!manifest || !isRecord(config)) {
    throw new RegistryRefusal(`${formatImage(image)} has no image configuration`);
  }
  return { digest: named.digest, ...(chosen && { index: named }), manifest, config };
}
