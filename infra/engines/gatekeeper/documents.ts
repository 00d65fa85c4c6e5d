// Sorts a folder's documents by what Gatekeeper does with them.
import { kindOf } from '../../../shared/kubernetes/resource.ts';
import type { Folder, FolderDocument } from '../engine.ts';
import { MUTATOR_KINDS } from './mutator.ts';
import { kindDefinedBy } from './template.ts';

export interface Sorted {
  /** For each template that has any. */
  readonly constraintsOf: ReadonlyMap<FolderDocument, readonly FolderDocument[]>;
  readonly mutators: readonly FolderDocument[];
  readonly expansions: readonly FolderDocument[];
  readonly configs: readonly FolderDocument[];
  readonly syncSets: readonly FolderDocument[];
}

const SUFFIX = '.gatekeeper.sh';
const VERSIONS = ['v1', 'v1beta1', 'v1alpha1'];
/** What Gatekeeper reports, and what only gator reads. */
const PASSED_OVER = ['status', 'test', 'gvkmanifest', 'gator'];

const groupOf = ({ object }: FolderDocument) => kindOf(object).group;

export function ownsGroup(group: string): boolean {
  return group.endsWith(SUFFIX) && !PASSED_OVER.includes(group.slice(0, -SUFFIX.length));
}

export function sortDocuments(folder: Folder): Sorted {
  const unsorted = new Set(folder.documents.filter((one) => ownsGroup(groupOf(one))));
  const take = (group: string, kinds?: readonly string[]) =>
    [...unsorted].filter((document) => {
      const { version, kind } = kindOf(document.object);
      const isKnown = VERSIONS.includes(version) && (kinds?.includes(kind) ?? true);
      return groupOf(document) === group + SUFFIX && isKnown && unsorted.delete(document);
    });
  const sorted = {
    constraintsOf: paired(folder, take('templates', ['ConstraintTemplate']), take('constraints')),
    mutators: take('mutations', MUTATOR_KINDS),
    expansions: take('expansion', ['ExpansionTemplate']),
    configs: take('config', ['Config']),
    syncSets: take('syncset', ['SyncSet']),
  };
  for (const provider of take('externaldata')) {
    folder.refuse(provider, 'external data is not supported');
  }
  for (const document of unsorted) {
    const { kind, apiVersion } = document.object;
    folder.refuse(document, `the kind ${kind} of ${apiVersion} is not supported`, {
      path: ['kind'],
    });
  }
  return sorted;
}

function paired(
  folder: Folder,
  templates: readonly FolderDocument[],
  constraints: readonly FolderDocument[],
): Sorted['constraintsOf'] {
  const constraintsOf = new Map<FolderDocument, FolderDocument[]>();
  for (const constraint of constraints) {
    const { kind } = constraint.object;
    const defines = (document: FolderDocument) =>
      document.object.kind === 'ConstraintTemplate' && kindDefinedBy(document) === kind;
    const [template, second] = templates.filter(defines);
    if (second) {
      folder.refuse(constraint, `two ConstraintTemplates define ${kind}`, { path: ['kind'] });
    } else if (template) {
      constraintsOf.set(template, [...(constraintsOf.get(template) ?? []), constraint]);
    } else if (!folder.leftOut.some(defines)) {
      const message = `no ConstraintTemplate here defines ${kind}; add it`;
      folder.refuse(constraint, message, { path: ['kind'] });
    }
  }
  return constraintsOf;
}
