// An engine runs the YAML of another admission controller. This is all that it has to do with the
// loader: it is shown a folder, and says which modules are to run what it found there.
import type {
  GroupVersionKind,
  Resource,
  UnknownObject,
} from '../../shared/kubernetes/resource.ts';
import type { DefinitionExport } from '../../shared/policy/loaded.ts';
import type { Path } from '../yaml/read.ts';
import type { FolderParams } from './folder-params.ts';

/** One Kubernetes object of a folder. It has a `metadata.name`. */
export interface FolderDocument {
  readonly object: UnknownObject;
  readonly file: string;
  /** Where the value at `path` is written or, with `offset`, that character of a text. */
  locate(path: Path, offset?: number): { readonly line: number; readonly column?: number };
}

/** Where in a document something is. */
export interface Spot {
  readonly path?: Path;
  /** Into the text at `path`, such as an expression. */
  readonly offset?: number;
}

export interface Folder {
  /** Of every engine and of none, in the order of their files, without those that are left out. */
  readonly documents: readonly FolderDocument[];
  /** Those that `params.leaveOut` names. What only serves them is left out too, without a word. */
  readonly leftOut: readonly FolderDocument[];
  readonly params: FolderParams;
  /** What the paths in `params` are relative to. */
  readonly baseDir: string;
  /** The documents are those of a test, and no webhook will stand in front of their policies. */
  readonly isTrial: boolean;
  /**
   * The resources of a kind. Any part may be `*`. They are known for Kubernetes' own kinds, for the
   * folder's CustomResourceDefinitions and for `params.resources`. Any other kind has the plural
   * `*`: its webhook then filters by kind, and a permission for it covers its whole group.
   */
  resourcesOfKind(type: GroupVersionKind): Resource[];
  /** The same for a rule that gives a plural. An unknown resource has the kind `*`. */
  resourceOfPlural(name: Pick<Resource, 'group' | 'version' | 'plural'>): Resource;
  /** Records why a document cannot be honoured, and returns, so that one error lists them all. */
  refuse(document: FolderDocument, message: string, spot?: Spot): void;
  warn(document: FolderDocument, message: string, spot?: Spot): void;
}

/** A module and its input. A function holds only the modules of the policies that it runs. */
export interface EnginePart {
  /** The TypeScript file, whose default export turns `data` into an `engineSet`. */
  readonly module: string;
  /** That export. */
  readonly exported: DefinitionExport;
  /** Plain JSON. */
  readonly data: unknown;
  readonly files?: ReadonlyMap<string, Uint8Array>;
}

export interface Engine {
  /** Whether the API group is its own. It must load, refuse or knowingly pass over each such document. */
  ownsGroup(group: string): boolean;
  /** Whether it is one of its own kinds, and has no namespace whatever a manifest says. */
  isClusterWide?(type: GroupVersionKind): boolean;
  /** Whether a document only says what a test expects of a policy, and so holds none. */
  isAssertion?(document: unknown): boolean;
  /** Called if the folder has a document of its groups. Mutators run in the order of the parts. */
  load(folder: Folder): EnginePart[];
}
