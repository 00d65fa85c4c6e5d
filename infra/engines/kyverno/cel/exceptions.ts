import { problemsOf } from '../../../../shared/admission-policies/check.ts';
import { KYVERNO_CEL } from '../../../../shared/kyverno/cel/dialect.ts';
import type { CelException } from '../../../../shared/kyverno/cel/policy.ts';
import type { Folder, FolderDocument } from '../../engine.ts';
import { specOf } from '../policies/spec.ts';
import { refuseAll } from './problems.ts';
import { exceptionSpec } from './specs.ts';

/** By `<kind>/<name>` of the policy that they name. */
export type Exceptions = ReadonlyMap<string, readonly CelException[]>;

const keyOf = ({ object }: FolderDocument) => `${object.kind}/${object.metadata.name}`;

export function readExceptions(documents: readonly FolderDocument[], folder: Folder): Exceptions {
  const known = new Set([...folder.documents, ...folder.leftOut].map(keyOf));
  const byPolicy = new Map<string, CelException[]>();
  for (const document of documents) {
    const spec = specOf(exceptionSpec, document, folder);
    if (!spec || refuseAll(folder, document, problemsOf(spec, KYVERNO_CEL))) continue;
    const { policyRefs, evaluationMode: _, properties: __, ...exception } = spec;
    const { namespace, name } = document.object.metadata;
    policyRefs.forEach((policy, at) => {
      const key = `${policy.kind}/${policy.name}`;
      const spot = { path: ['spec', 'policyRefs', at] };
      if (!known.has(key)) folder.warn(document, `${key} is not in the folder`, spot);
      const others = byPolicy.get(key) ?? [];
      others.push({ ...exception, name: [namespace, name].filter(Boolean).join('/') });
      byPolicy.set(key, others);
    });
  }
  return byPolicy;
}
