import { type Context, Drop } from 'liquidjs';
import { isRecord } from '../../json/values.ts';
import type { KubernetesObject } from '../../kubernetes/resource.ts';
import { type Blame, FILE_NAME_RULE, isFileName, type Rendering } from '../model/program.ts';
import type { Store, Stores } from '../model/store.ts';
import { Downloads, type Sources } from './downloads.ts';

const MOST_FILES = 10_000;

/** What one rendering has gathered so far. */
export class Session {
  readonly files = new Map<string, string>();
  readonly warnings: { about: KubernetesObject; message: string }[] = [];
  readonly rejected: Blame[] = [];
  readonly downloads: Downloads;
  /** Secret values and fetched text, and whatever filters have made of them. */
  readonly tainted = new Set<unknown>();
  readonly sensitive: string[] = [];
  readonly resources: Drop = new Resources();
  readonly #storeOfList = new Map<unknown, Store>();

  constructor(stores: Stores, sources?: Sources) {
    this.downloads = new Downloads(sources);
    for (const [name, store] of Object.entries(stores)) {
      Object.defineProperty(this.resources, name, { value: store.objects, enumerable: true });
      this.#storeOfList.set(store.objects, store);
      if (store.objects[0]?.kind !== 'Secret') continue;
      for (const value of store.objects.flatMap(valuesOfSecret)) this.tainted.add(value);
    }
  }

  /** `stoppedBy` is the error that ended the rendering, if one did. */
  result(stoppedBy?: string): Rendering {
    const { files, warnings, sensitive, downloads } = this;
    const { waiting, isIncomplete } = downloads;
    const found = { files, warnings, sensitive, fetchedFor: [...downloads.owners] };
    if (waiting) return { ...found, waiting, failure: 'a fetch needs too many others before it' };
    // What a template makes of an object whose text is missing is not that object's fault.
    const starved = new Set(downloads.blamed.map(({ about }) => about));
    const blamed = [
      ...downloads.blamed,
      ...this.rejected.filter(({ about }) => !starved.has(about)),
    ];
    const reasons = new Set(blamed.map(({ message }) => message));
    if (stoppedBy !== undefined && !isIncomplete) reasons.add(stoppedBy);
    if (reasons.size === 0) return found;
    const unjudged = isIncomplete && blamed.every(({ outage }) => outage);
    return { ...found, failure: [...reasons].join('\n'), blamed, unjudged };
  }

  storeOf(list: unknown): Store {
    const store = this.#storeOfList.get(list);
    if (!store) throw new Error('a keyed lookup takes resources.<store> itself');
    return store;
  }

  /** Two objects may well ask for one file, such as a certificate that they share. */
  addFile(name: string, content: string): void {
    if (!isFileName(name)) throw new Error(`the file name "${name}" ${FILE_NAME_RULE}`);
    if ((this.files.get(name) ?? content) !== content) {
      throw new Error(`the file ${name} is written twice, with different content`);
    }
    this.files.set(name, content);
    if (this.files.size > MOST_FILES) throw new Error(`there are more than ${MOST_FILES} files`);
  }

  taint<T>(value: T): T {
    if (Array.isArray(value)) {
      this.tainted.add(value);
      for (const member of value) this.taint(member);
    } else if (typeof value === 'string' && value && !this.tainted.has(value)) {
      this.tainted.add(value);
      this.sensitive.push(value);
    }
    return value;
  }
}

export function objectIn(value: unknown, otherwise: string): KubernetesObject {
  if (!isRecord(value) || !isRecord(value.metadata)) throw new Error(otherwise);
  return value as object as KubernetesObject;
}

function valuesOfSecret(secret: KubernetesObject): unknown[] {
  return 'data' in secret && isRecord(secret.data)
    ? Object.values(secret.data).filter(Boolean)
    : [];
}

/** A misspelt store would otherwise render as an empty one, and take every route with it. */
class Resources extends Drop {
  override liquidMethodMissing(name: string | number): never {
    throw new Error(`there is no store "${name}"; there are ${Object.keys(this).join(', ')}`);
  }
}

/** Snippets get a context of their own, but share the globals. Templates cannot name a symbol. */
export const SESSION = Symbol('session');

export function sessionOf(context: Context): Session {
  return (context.globals as { [SESSION]: Session })[SESSION];
}
