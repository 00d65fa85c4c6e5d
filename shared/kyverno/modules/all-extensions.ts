import { createAwsRegistryClient } from '../../registry/aws.ts';
import type { Deployment } from '../admission/deployed.ts';
import { cel } from '../extensions/cel.ts';
import { imageDataFrom } from '../extensions/image-data.ts';
import type { Extensions } from '../model/extensions.ts';

export function allExtensions({
  registries = [],
  hosts,
}: Omit<Deployment, 'policies'>): Extensions {
  return { cel, imageData: imageDataFrom(createAwsRegistryClient({ registries, hosts })) };
}
