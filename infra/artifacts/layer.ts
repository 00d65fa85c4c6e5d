import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Deployment, PlannedFunction } from '../config/deployment.ts';

export const LAYER_MANIFEST = 'layer.json';
const manifest = z.object({ architecture: z.enum(['arm64', 'x86_64']) });

export type Architecture = z.output<typeof manifest>['architecture'];

export interface Layer {
  readonly name: string;
  /** Its contents appear under /opt on Lambda. */
  readonly dir: string;
  /** Absent until the layer has been built. A function takes on its layer's. */
  readonly architecture?: Architecture;
  readonly build: string;
}

export function layerOf({ baseDir }: Deployment, planned: PlannedFunction): Layer | undefined {
  const declared = planned.bound.declaration.layer;
  if (!declared) return undefined;
  const dir = join(baseDir, 'layers', declared.name);
  const file = join(dir, LAYER_MANIFEST);
  return {
    ...declared,
    dir,
    ...(existsSync(file) && manifest.parse(JSON.parse(readFileSync(file, 'utf8')))),
  };
}
