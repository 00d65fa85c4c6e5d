// The templates that are written in Rego, compiled into one module.
import * as z from 'zod';
import type { RegoCode } from '../../../shared/gatekeeper/rego-constraints.ts';
import { compileRego } from '../../rego/compile.ts';
import type { RegoPlace } from '../../rego/template.ts';
import type { Spot } from '../engine.ts';
import type { Prepared, Surroundings } from './constraint.ts';
import { accessFor, planInventory } from './inventory.ts';
import { readPart } from './spec.ts';
import type { Template } from './template.ts';

const regoSource = z.strictObject({
  rego: z.string(),
  libs: z.array(z.string()).optional(),
  version: z.enum(['v0', 'v1']).optional(),
});

export function prepareRego(templates: readonly Template[], { folder, settings }: Surroundings) {
  const sound = templates.flatMap((template) => {
    const source = readPart(folder, template, regoSource);
    return source ? [{ template, source }] : [];
  });
  const compiled = compileRego(sound.map(({ source }) => source));
  const prepared = sound.flatMap(({ template }, at): Prepared<RegoCode>[] => {
    const { entrypoint, problems, reads } = compiled.templates[at] ?? {};
    if (!entrypoint || !problems || !reads) return [];
    const spotOf = ({ lib, offset }: RegoPlace): Spot => ({
      path: [...template.path, ...(lib === undefined ? ['rego'] : ['libs', lib])],
      offset,
    });
    for (const one of problems) folder.refuse(template.document, one.message, spotOf(one));
    const { inventory: references, kinds, groups, ...shows } = reads;
    const placed = references.map((reference) => ({ ...reference, spot: spotOf(reference) }));
    const inventory = placed.length
      ? planInventory(folder, template.document, placed, settings)
      : undefined;
    const access = inventory ? accessFor(inventory) : [];
    return [{ template, code: { entrypoint, inventory }, shows, access, kinds, groups }];
  });
  return { prepared, files: compiled.files };
}
