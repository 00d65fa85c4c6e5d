import { Unavailable } from '../../errors/unavailable.ts';
import { parseImage } from '../../kubernetes/image.ts';
import type { RegistryClient } from '../../registry/client.ts';
import { readImage } from '../../registry/details.ts';
import { isRegistryRefusal } from '../../registry/refusal.ts';
import type { Extensions } from '../model/extensions.ts';
import { RuleError } from '../model/result.ts';

/** What an `imageRegistry` entry gives, from the registries that the client may read. */
export function imageDataFrom(client: RegistryClient): NonNullable<Extensions['imageData']> {
  return async (reference, { signal = new AbortController().signal }) => {
    const image = parseImage(reference);
    if (!image) throw new RuleError('its reference is not that of an image');
    const { repository, digest, tag = 'latest' } = image;
    if (!client.allows(image)) {
      throw new Unavailable(`${image.registry}/${repository} is not in params.registries`);
    }
    const details = await readImage(client, image, { signal }).catch((error: unknown) => {
      throw isRegistryRefusal(error) ? new RuleError(error.message) : error;
    });
    if (!details) throw new RuleError('the registry has no such image');
    const registry = image.registry === 'docker.io' ? 'index.docker.io' : image.registry;
    return {
      image: reference,
      resolvedImage: `${registry}/${repository}@${details.digest}`,
      registry,
      repository,
      identifier: digest ?? tag,
      manifestList: details.index?.json ?? null,
      manifest: details.manifest.json,
      configData: details.config,
    };
  };
}
