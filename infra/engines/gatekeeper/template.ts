// Reads a ConstraintTemplate, and picks the code that Gatekeeper would run.
import * as z from 'zod';
import { valueAt } from '../../../shared/gatekeeper/value-at.ts';
import type { Operation } from '../../../shared/kubernetes/resource.ts';
import type { Folder, FolderDocument } from '../engine.ts';
import { accepts, type Part, readSpec } from './spec.ts';

const OPERATIONS = ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'] as const;

const target = z.strictObject({
  target: z.literal('admission.k8s.gatekeeper.sh'),
  operations: z.array(z.enum([...OPERATIONS, '*'])).default([]),
  rego: z.string().optional(),
  libs: z.array(z.string()).optional(),
  code: z.array(z.strictObject({ engine: z.string(), source: z.unknown() })).default([]),
});

const templateSpec = z.object({
  crd: z.object({
    spec: z.object({
      validation: z
        .object({
          legacySchema: z.boolean().optional(),
          openAPIV3Schema: z.record(z.string(), z.unknown()).default({}),
        })
        .prefault({}),
    }),
  }),
  targets: z.tuple([target], 'must be a list of one target'),
});

/** Its `source` is its code. */
export interface Template extends Part {
  readonly schema: Record<string, unknown>;
  /** Whether parameters that the schema does not know are dropped. */
  readonly prunes: boolean;
  /** Absent if it leaves them to the webhook. */
  readonly operations?: readonly Operation[];
  readonly language: 'rego' | 'cel';
}

/** The kind of its constraints. */
export function kindDefinedBy({ object }: FolderDocument): unknown {
  return valueAt(object, ['spec', 'crd', 'spec', 'names', 'kind']);
}

export function readTemplate(folder: Folder, document: FolderDocument): Template | undefined {
  const spec = readSpec(folder, document, templateSpec);
  if (!spec) return undefined;
  const [written] = spec.targets;
  const code = codeOf(written);
  if (!code) {
    const message = 'needs rego, or code for the engine Rego or K8sNativeValidation';
    accepts(folder, document, [{ path: ['spec', 'targets', 0], message }]);
    return undefined;
  }
  const isV1 = document.object.apiVersion.endsWith('/v1');
  const { openAPIV3Schema: schema, legacySchema = !isV1 } = spec.crd.spec.validation;
  const listed = written.operations;
  const operations = OPERATIONS.filter((one) => listed.includes(one) || listed.includes('*'));
  return { document, schema, prunes: !legacySchema, ...(listed.length && { operations }), ...code };
}

function codeOf({ rego, libs, code }: z.output<typeof target>) {
  const path = ['spec', 'targets', 0];
  const entryFor = (engine: string, language: Template['language']) => {
    const at = code.findIndex((entry) => entry.engine === engine);
    return at < 0
      ? undefined
      : { language, source: code[at]?.source, path: [...path, 'code', at, 'source'] };
  };
  const legacy = rego ? { language: 'rego' as const, source: { rego, libs }, path } : undefined;
  return entryFor('K8sNativeValidation', 'cel') ?? legacy ?? entryFor('Rego', 'rego');
}
