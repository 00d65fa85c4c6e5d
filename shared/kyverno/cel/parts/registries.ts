import { type AwsRegistryHost, createAwsRegistryClient } from '../../../registry/aws.ts';
import { registrySignal } from '../../../registry/deadline.ts';
import { metadataFrom } from '../images/metadata.ts';
import type { CelPolicy } from '../policy.ts';
import type { Context, Deployed } from './members.ts';

/** A policy that contacts registries, and no others than these. */
export interface Reaching<Kind extends CelPolicy = CelPolicy> extends Deployed<Kind> {
  readonly reach: {
    readonly registries: readonly string[];
    readonly hosts: readonly AwsRegistryHost[];
  };
}

/** One client for the life of the function, and from it what a review needs. */
export function connect({ reach }: Reaching) {
  const client = createAwsRegistryClient(reach);
  function forReview(context: Context) {
    const signal = registrySignal(context);
    return { signal, readImage: metadataFrom(client, signal) };
  }
  return { client, forReview };
}
