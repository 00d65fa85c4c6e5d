import * as z from 'zod';
import type { ExpressionProblem } from '../../../../shared/admission-policies/compile.ts';
import type { Folder, FolderDocument } from '../../engine.ts';

/** Its path starts at the document's `spec`. */
export type Problem = ExpressionProblem;

const USES_HTTP = /^undeclared reference to 'http'/;
const WITHOUT_HTTP =
  'calls the http library, and a policy here reaches only the cluster and image registries; keep the data in a ConfigMap for resource.Get, or write the policy in TypeScript';

/** Says whether there was any. */
export function refuseAll(folder: Folder, document: FolderDocument, problems: readonly Problem[]) {
  for (const { path: below, offset, message } of problems) {
    const path = ['spec', ...below];
    const words = USES_HTTP.test(message) ? WITHOUT_HTTP : message;
    folder.refuse(document, `${z.core.toDotPath(path)}: ${words}`, { path, offset });
  }
  return problems.length > 0;
}
