import type { FolderDocument } from '../../engines/engine.ts';
import { folderParams } from '../../engines/folder-params.ts';
import { namesOf, originOf } from '../../engines/names.ts';
import { loadDocuments } from '../../loaders/policy-folder.ts';
import type { Inputs } from './inputs.ts';

/** The test's other policies are left out, so that one that is refused does not hold up the rest. */
export function folderOf(policy: FolderDocument, { policies, companions }: Inputs) {
  const nameOf = ({ object }: FolderDocument) => namesOf(originOf(object)).at(-1);
  const others = policies.filter((other) => nameOf(other) !== nameOf(policy));
  // No RBAC is made for a test, so it need not say what a policy may read.
  const params = { leaveOut: others.map(nameOf), reads: [{ group: '*', resources: ['*'] }] };
  return { documents: [policy, ...others, ...companions], params };
}

/** Throws an `InputError` if the policy is refused. */
export function loadAlone(policy: FolderDocument, inputs: Inputs) {
  const { documents, params } = folderOf(policy, inputs);
  return loadDocuments(documents, folderParams.parse(params));
}
