import * as z from 'zod';
import { imagePrefix } from '../../shared/policy/param-schemas.ts';

const text = z.string().min(1);

/** The `params` of an entry whose `use` is a YAML file or a folder. */
export const folderParams = z.strictObject({
  leaveOut: z
    .array(text)
    .default([])
    .describe('Documents that are not loaded: a name, Kind/name or Kind/namespace/name.'),
  exclude: z.array(text).default([]).describe('Globs of files and folders that are not read.'),
  resources: z
    .array(
      z.strictObject({
        apiVersion: text,
        kind: text,
        plural: text,
        scope: z.enum(['Namespaced', 'Cluster']).default('Namespaced'),
      }),
    )
    .default([])
    .describe('Custom kinds whose CustomResourceDefinition is not in the folder.'),
  reads: z
    .array(z.strictObject({ group: z.string().default(''), resources: z.array(text).min(1) }))
    .default([])
    .describe('What policies may read where the resource is only known at run time.'),
  registries: z
    .array(imagePrefix)
    .default([])
    .describe('The hosts or host/path prefixes whose images policies may look up.'),
  hosts: z
    .array(
      z.strictObject({
        host: text,
        secret: text.optional(),
        tokenHost: text.optional(),
        certificateAuthority: text.optional(),
      }),
    )
    .default([])
    .describe('Registries that need credentials from Secrets Manager, or an authority in PEM.'),
});

export type FolderParams = z.output<typeof folderParams>;
