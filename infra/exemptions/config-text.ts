import {
  type Document,
  isCollection,
  isMap,
  isSeq,
  parseAllDocuments,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import type { Exemption } from '../../shared/policy/exemptions.ts';
import { recordIn } from '../yaml/mistakes.ts';

/** A config with more exemptions under the entries of `functions`. Its comments are kept. */
export function withExemptions(
  text: string,
  byEntry: ReadonlyMap<string, readonly Exemption[]>,
): string {
  const options = { merge: true, intAsBigInt: true };
  const documents: Document[] = parseAllDocuments(text.replace(/\r\n?/g, '\n'), options);
  const document = documents.find(({ contents }) => isMap(contents));
  if (!document || byEntry.size === 0) return text;
  const { functions } = recordIn(document.toJS());
  const root = document.contents as YAMLMap;
  const entries = ownNode(document, root, 'functions', recordIn(functions)) as YAMLMap;
  for (const [name, exemptions] of byEntry) {
    const value = recordIn(recordIn(functions)[name]);
    const entry = ownNode(document, entries, name, value) as YAMLMap;
    const list = ownNode(document, entry, 'exemptions', value.exemptions ?? []) as YAMLSeq;
    for (const exemption of exemptions) list.add(nodeOf(document, exemption));
  }
  return document.toString({ lineWidth: 0 });
}

/** The collection under `key`, in block style and shared with no other place through an anchor. */
function ownNode(document: Document, parent: YAMLMap, key: string, value: unknown) {
  const copyOf = (plain: unknown) => document.createNode(plain, { aliasDuplicateObjects: false });
  const found = parent.get(key, true) as unknown;
  const node = isCollection(found) ? found : (copyOf(value) as YAMLMap | YAMLSeq);
  if (node !== found) {
    const { comment, commentBefore } = recordIn(found);
    parent.set(key, Object.assign(node, { commentBefore: commentBefore ?? comment }));
  }
  if (node.anchor) {
    visit(document, {
      Alias: (_, alias) =>
        alias.resolve(document) === node ? copyOf(node.toJS(document)) : undefined,
    });
  }
  parent.flow = false;
  node.flow = false;
  return node;
}

function nodeOf(document: Document, exemption: Exemption) {
  const node = document.createNode(exemption, { aliasDuplicateObjects: false });
  for (const { value } of isMap(node) ? node.items : []) {
    if (isSeq(value)) value.flow = value.items.length <= 4;
  }
  return node;
}
