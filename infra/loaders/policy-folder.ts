import { relative, resolve } from 'node:path';
import { jsonEqual } from '../../shared/json/values.ts';
import { kindOf, type UnknownObject } from '../../shared/kubernetes/resource.ts';
import type { Engine, EnginePart, Folder, FolderDocument, Spot } from '../engines/engine.ts';
import { type FolderParams, folderParams } from '../engines/folder-params.ts';
import { gatekeeper } from '../engines/gatekeeper/index.ts';
import { kubernetes } from '../engines/kubernetes/index.ts';
import { kyverno } from '../engines/kyverno/index.ts';
import { namesOf, originOf } from '../engines/names.ts';
import { resourceFinders } from '../engines/resources.ts';
import { manifestFilesUnder } from '../files/walk.ts';
import { InputError, type Problem } from '../problems.ts';
import { contentsOf } from './documents.ts';
import { kustomizeWarnings, problemsOfStrays } from './strays.ts';

/** In the order in which their mutators run. */
const ENGINES: readonly Engine[] = [kubernetes, gatekeeper, kyverno];

export interface LoadedFolder {
  readonly parts: readonly EnginePart[];
  readonly warnings: readonly Problem[];
}

/** Throws an `InputError` that lists all that cannot be honoured. */
export function loadFolder(
  use: string,
  baseDir: string,
  params: FolderParams,
): LoadedFolder & { readonly sources: string[] } {
  const root = resolve(baseDir, use);
  const files = manifestFilesUnder([root], params);
  const found = files
    .map(shownPath)
    .flatMap(contentsOf)
    .filter((one) => !isAssertion('object' in one ? one.object : one.value));
  const strays = found.filter((one) => 'message' in one);
  const documents = found.filter((one) => 'object' in one);
  const loaded = loadDocuments(documents, params, {
    baseDir,
    earlier: problemsOfStrays(strays, isOwned),
  });
  // A warning, or the config itself, may already say why nothing runs.
  const isExplained = loaded.warnings.length + loaded.folder.leftOut.length > 0;
  const policies = documents.filter(({ object }) => isOwned(kindOf(object).group));
  if (policies.length === 0 || (loaded.parts.length === 0 && !isExplained)) {
    const hasTemplates = policies.some(({ object }) => object.kind === 'ConstraintTemplate');
    const remedy = hasTemplates ? '; add the constraints of its ConstraintTemplates' : '';
    throw new Error(`${use} holds no policy of Kubernetes, Gatekeeper or Kyverno${remedy}`);
  }
  const warnings = [...loaded.warnings, ...kustomizeWarnings(found, policies)];
  return { parts: loaded.parts, warnings, sources: [root, ...files] };
}

function shownPath(file: string): string {
  const near = relative('.', file);
  return near.startsWith('..') ? file : near;
}

function isAssertion(document: unknown): boolean {
  return ENGINES.some((engine) => engine.isAssertion?.(document));
}

function isOwned(group: string): boolean {
  return ENGINES.some((engine) => engine.ownsGroup(group.toLowerCase()));
}

interface LoadOptions extends Partial<Pick<Folder, 'baseDir' | 'isTrial'>> {
  /** Problems to be listed with those that are found. */
  readonly earlier?: readonly Problem[];
}

/** Shows the documents to each engine that has any among them. */
export function loadDocuments(
  written: readonly FolderDocument[],
  params: FolderParams = folderParams.parse({}),
  { baseDir = '.', earlier = [], isTrial = false }: LoadOptions = {},
): LoadedFolder & { readonly folder: Folder } {
  const all = written.map(withoutIdleNamespace);
  const problems = [...earlier];
  const warnings: Problem[] = [];
  const namesIn = ({ object }: FolderDocument) => namesOf(originOf(object));
  const about = (document: FolderDocument, message: string, spot: Spot = {}): Problem => ({
    file: document.file,
    ...document.locate(spot.path ?? [], spot.offset),
    message: `${namesIn(document).at(-1)}: ${message}`,
  });
  const refused = new Set<string | undefined>();
  const refuse: Folder['refuse'] = (document, message, spot) => {
    problems.push(about(document, message, spot));
    refused.add(namesIn(document).at(-1));
  };
  const unwanted = new Set(params.leaveOut);
  const isLeftOut = (one: FolderDocument) => namesIn(one).some((name) => unwanted.has(name));
  const leftOut = all.filter(isLeftOut);
  const wanted = all.filter((one) => !isLeftOut(one));
  const documents = withoutRepeats(wanted, refuse);
  const objects = documents.map(({ object }) => object);
  const folder: Folder = {
    ...resourceFinders(objects, params),
    documents,
    leftOut,
    params,
    baseDir,
    isTrial,
    refuse,
    warn: (...what) => void warnings.push(about(...what)),
  };
  const groups = [...new Set(objects.map((object) => kindOf(object).group))];
  const engines = ENGINES.filter((engine) => groups.some((group) => engine.ownsGroup(group)));
  const parts = engines.flatMap((engine) => engine.load(folder));
  if (refused.size > 0) {
    const names = [...refused].join(', ');
    problems.push({ message: `to go on without these, add to params.leaveOut: [${names}]` });
  }
  if (problems.length > 0) throw new InputError(problems);
  const used = new Set(leftOut.flatMap(namesIn));
  for (const name of params.leaveOut.filter((one) => !used.has(one))) {
    warnings.push({ message: `params.leaveOut names ${name}, which is not in the folder` });
  }
  return { parts, warnings, folder };
}

/** Kustomize gives a namespace to each kind that it does not know, and an API server drops it. */
function withoutIdleNamespace(document: FolderDocument): FolderDocument {
  const { object } = document;
  const { namespace, ...metadata } = object.metadata;
  const isIdle = namespace && ENGINES.some((engine) => engine.isClusterWide?.(kindOf(object)));
  return isIdle ? { ...document, object: { ...object, metadata } } : document;
}

/** A cluster holds one object of a name. Of two policies that differ, nothing says which. */
function withoutRepeats(
  documents: readonly FolderDocument[],
  refuse: Folder['refuse'],
): FolderDocument[] {
  const firsts = new Map<string, FolderDocument>();
  return documents.filter((document) => {
    const { group } = kindOf(document.object);
    if (!isOwned(group)) return true;
    if (group !== group.toLowerCase())
      refuse(document, 'its API group must be in lower case', { path: ['apiVersion'] });
    const key = `${group} ${namesOf(originOf(document.object)).at(-1)}`;
    const first = firsts.get(key);
    if (!first) firsts.set(key, document);
    else if (!jsonEqual(contentOf(first.object), contentOf(document.object))) {
      const other = `${first.file}:${first.locate([]).line}`;
      refuse(document, `differs from its namesake at ${other}; put one file in params.exclude`);
    }
    return !first;
  });
}

function contentOf({ metadata, status: _, ...content }: UnknownObject) {
  return content;
}
