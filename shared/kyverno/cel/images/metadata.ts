import { fail } from '../../../cel/index.ts';
import type { RegistryClient } from '../../../registry/client.ts';
import { readImage } from '../../../registry/details.ts';
import { isRegistryRefusal } from '../../../registry/refusal.ts';
import { imageNamed, partsOf, type ReadImage } from '../libraries/images.ts';

/** What `image.GetMetadata` gives. */
export function metadataFrom(client: RegistryClient, signal: AbortSignal): ReadImage {
  return async (reference) => {
    const image = imageNamed(reference);
    const parts = partsOf(image);
    if (!client.allows(image))
      fail(`${image.registry}/${image.repository} is not in params.registries`);
    const details = await readImage(client, image, { signal }).catch((error: unknown) => {
      if (isRegistryRefusal(error)) fail(error.message);
      throw error;
    });
    if (!details) return fail(`${reference} is not in its registry`);
    const { digest, index, manifest, config } = details;
    return {
      ...parts,
      image: reference,
      resolvedImage: `${parts.registry}/${parts.repository}${parts.tag && `:${parts.tag}`}@${digest}`,
      digest,
      imageIndex: index?.json,
      manifest: manifest.json,
      config,
    };
  };
}
