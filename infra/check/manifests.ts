import { isRecord } from '../../shared/json/values.ts';
import { type KubernetesObject, kindOf } from '../../shared/kubernetes/resource.ts';
import { followField, memberOf } from '../../shared/policy/field-path.ts';
import { builtInResource, cannotBeServed } from '../../shared/simulator/kinds.ts';
import type { Position } from '../../shared/simulator/result.ts';
import type { Problem } from '../problems.ts';
import type { PassedOver } from '../report/format.ts';
import { type Path, type Piece, readAsKubectl, type YamlDocument } from '../yaml/kubectl.ts';
import { itemsOf } from '../yaml/lists.ts';
import type { Source } from './sources.ts';

export interface Manifest {
  readonly object: KubernetesObject;
  readonly file: string;
  readonly line: number;
  /** The template that `helm template` made it from. */
  readonly template?: string;
  /** Where a field of the object, as the mutators left it, is written. */
  locate(field: string, admitted: unknown): Position;
}

type Document = YamlDocument & Piece;

const MAX_EXCERPT_LENGTH = 160;

const NO_MANIFEST = 'it is not a manifest';

/** The objects in a source, Lists unpacked. `only` leaves out documents whose text does not match. */
export function* manifestsIn(
  source: Source,
  only?: RegExp,
): Generator<Manifest | Problem | PassedOver> {
  const { file, text, found } = source;
  // Such as a tsconfig.json, which may hold comments.
  if (found && /\.json$/i.test(file) && !/"(apiVersion|kind)"/.test(text)) {
    return yield { file, reason: NO_MANIFEST };
  }
  // As a renderer that failed leaves it.
  if (found && text.trim() === '') return yield { file, reason: 'it is empty' };
  for (const document of readAsKubectl(text, only)) {
    if ('message' in document) yield { ...document, file };
    else if (isHelmsPreamble(document.value)) {
      const reason = "these are helm's Pulled: and Digest: lines";
      yield { file, line: document.lineOf([]), reason };
    } else if (!found || isMeantAsManifest(document.value)) yield* manifestsOf(document, file);
    else if (holdsNearMiss(document.value)) {
      const reason =
        'it looks like manifests, but kubectl would not take it; check the spelling of apiVersion and kind, and put a list into a List';
      yield { file, line: document.lineOf([]), reason, unjudged: true };
    } else yield { file, line: document.lineOf([]), reason: NO_MANIFEST };
  }
}

/** A bare list of objects, or an object whose keys are in another case. */
function holdsNearMiss(value: unknown): boolean {
  const items = Array.isArray(value) ? value : memberOf(value, 'items');
  if (Array.isArray(items))
    return items.some((one) => isMeantAsManifest(one) || holdsNearMiss(one));
  const keys = Object.keys(isRecord(value) ? value : {});
  const has = (key: string) => keys.some((each) => each.toLowerCase() === key.toLowerCase());
  const needed = ['apiVersion', 'kind', 'metadata'];
  return needed.every(has) && !needed.every((key) => keys.includes(key));
}

/** What `helm template` prints on standard output as it fetches a chart from a registry. */
export function isHelmsPreamble(value: unknown): boolean {
  const isHelms = ([key, text]: [string, unknown]) =>
    (key === 'Pulled' || key === 'Digest') && typeof text === 'string';
  const entries = isRecord(value) ? Object.entries(value) : [];
  return entries.length > 0 && entries.every(isHelms);
}

/** Chart.yaml has no kind, and a kustomization or a kubeconfig has no metadata. */
function isMeantAsManifest(value: unknown): boolean {
  if (!isRecord(value)) return false;
  const { apiVersion, kind, metadata, items } = value;
  if (typeof apiVersion !== 'string' || typeof kind !== 'string') {
    return isRecord(metadata) && 'name' in metadata && (apiVersion ?? kind ?? value.spec) != null;
  }
  const type = kindOf({ apiVersion, kind });
  if (type.group === 'kustomize.config.k8s.io') return false;
  return (metadata ?? items ?? builtInResource(type)) !== undefined;
}

function* manifestsOf(document: Document, file: string): Generator<Manifest | Problem> {
  const items = itemsOf({ value: document.value, path: [] });
  const template = /^# Source: (.+)$/m.exec(document.text)?.[1];
  // Any line of the document may hold a Secret's value, if only through an anchor.
  const isSecret = items.some(({ value }) => memberOf(value, 'kind') === 'Secret');
  let lines: string[] | undefined = isSecret ? [] : undefined;
  for (const { value, path } of items) {
    const lineOf = (within: Path) => document.lineOf([...path, ...within]);
    const mistakes = mistakesIn(value);
    yield* mistakes.map(([within, message]) => ({ file, line: lineOf(within), message }));
    if (mistakes.length > 0) continue;
    const locate = (field: string, admitted: unknown) => {
      const line = lineOf(writtenPath(field, admitted, value));
      lines ??= document.text.split(/\r\n?|\n/);
      const excerpt = lines[line - document.line]?.trim();
      return excerpt && excerpt.length <= MAX_EXCERPT_LENGTH ? { line, excerpt } : { line };
    };
    yield { object: value as KubernetesObject, file, line: lineOf([]), template, locate };
  }
}

/** What kubectl or the API server refuses before any webhook is called. */
function mistakesIn(value: unknown): [Path, string][] {
  const { apiVersion, kind, metadata } = isRecord(value) ? value : ({} as Record<string, unknown>);
  if (typeof apiVersion !== 'string' || typeof kind !== 'string') {
    return [[[], 'is not a Kubernetes object; it needs an apiVersion and a kind']];
  }
  if (cannotBeServed(kindOf({ apiVersion, kind }))) {
    const type = `${JSON.stringify(kind)} in ${JSON.stringify(apiVersion)}`;
    return [[['kind'], `there is no kind ${type}; check the spelling and case of both`]];
  }
  return mistakesInMetadata(metadata);
}

const isBlank = (value: unknown) => (value ?? '') === '';

function mistakesInMetadata(metadata: unknown): [Path, string][] {
  if (!isRecord(metadata) || [metadata.name, metadata.generateName].every(isBlank)) {
    return [[['metadata'], 'has no name; set metadata.name or metadata.generateName']];
  }
  const mistakes: [Path, string][] = [];
  const requireText = (member: unknown, ...path: string[]) => {
    if (typeof (member ?? '') === 'string') return;
    mistakes.push([path, `${path.join('.')} must be text; put its value in quotes`]);
  };
  for (const key of ['name', 'generateName', 'namespace']) {
    requireText(metadata[key], 'metadata', key);
  }
  for (const key of ['labels', 'annotations']) {
    const map = metadata[key] ?? {};
    if (!isRecord(map)) mistakes.push([['metadata', key], `metadata.${key} must be a map`]);
    else for (const name of Object.keys(map)) requireText(map[name], 'metadata', key, name);
  }
  return mistakes;
}

/** A mutator may have put a container ahead of those that are written, so names count over indexes. */
function writtenPath(field: string, admitted: unknown, written: unknown): Path {
  const path: string[] = [];
  let value = written;
  for (const { key, name } of followField(admitted, field).steps) {
    const isIt = (item: unknown) => name === undefined || memberOf(item, 'name') === name;
    const step =
      Array.isArray(value) && !isIt(memberOf(value, key)) ? String(value.findIndex(isIt)) : key;
    path.push(step);
    value = memberOf(value, step);
  }
  return path;
}
