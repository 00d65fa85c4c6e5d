import exported, { type LoadedGenerator } from '../../../../shared/kyverno/generate/module.ts';
import { packagePath } from '../../../package-root.ts';
import type { EnginePart } from '../../engine.ts';

/** No part if there is no generator. */
export function generatorParts(data: readonly LoadedGenerator[]): EnginePart[] {
  const module = packagePath('shared/kyverno/generate/module.ts');
  return data.length > 0 ? [{ module, exported, data }] : [];
}

/** A folder has one job, whichever kinds of policy generate. */
export function withOneJob(parts: readonly EnginePart[]): EnginePart[] {
  const jobs = parts.filter((part) => part.exported === exported);
  return [
    ...parts.filter((part) => !jobs.includes(part)),
    ...generatorParts(jobs.flatMap(({ data }) => data as LoadedGenerator[])),
  ];
}
