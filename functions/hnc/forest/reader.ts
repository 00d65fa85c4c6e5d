import {
  type ClusterReader,
  isClusterError,
  isDnsLabel,
  type KubernetesObject,
  Namespace,
  type Permission,
} from '../../../shared/index.ts';
import {
  HIERARCHY_NAME,
  type Hierarchy,
  HierarchyConfiguration,
  SubnamespaceAnchor,
} from '../api/kinds.ts';
import { Forest } from './forest.ts';
import { type Node, ownerOf } from './node.ts';
import type { Scope } from './scope.ts';
import { nodesOf, readSnapshot } from './snapshot.ts';

/** Past this many namespaces, a few cluster-wide lists are quicker than some reads for each. */
export const MANY_NAMESPACES = 50;

export const forestAccess: Permission[] = [
  Namespace,
  HierarchyConfiguration,
  SubnamespaceAnchor,
].map((resource) => ({ resource, verbs: ['get', 'list'] }));

/** Without its CRD a kind has no objects, and that must not stop writes to other kinds. */
function listIn(cluster: ClusterReader): ClusterReader['list'] {
  return (resource, options) =>
    cluster.list(resource, { ...options, withoutManagedFields: true }).catch((error: unknown) => {
      if (resource.group && isClusterError(error, 404)) return [];
      throw error;
    });
}

const readAll = (cluster: ClusterReader) => readSnapshot({ list: listIn(cluster) });

/**
 * Reads the part of the hierarchy that one review needs, each object once. It goes by what users
 * write, never by the labels and status that the reconciler derives from that.
 */
export class ForestReader {
  readonly cluster: ClusterReader;
  readonly scope: Scope;
  readonly #reads = new Map<string, Promise<Node | undefined>>();
  readonly #nodes = new Map<string, Node>();
  readonly #listed = new Map<string, Hierarchy>();
  #everything?: Promise<void>;
  #trustsCache = true;

  constructor(cluster: ClusterReader, scope: Scope) {
    this.cluster = cluster;
    this.scope = scope;
  }

  /** For the reconciler: it also reads excluded namespaces, every anchor, and each hierarchy live. */
  static forWriting(cluster: ClusterReader, scope: Scope): ForestReader {
    const reader = new ForestReader(cluster, {
      ...scope,
      manages: () => true,
      managesLabels: true,
    });
    reader.#trustsCache = false;
    return reader;
  }

  /** What has been read so far. */
  get forest(): Forest {
    return new Forest(this.scope, this.#nodes.values());
  }

  /** Nothing if the namespace is absent or takes no part. */
  readNode(name: string): Promise<Node | undefined> {
    const read =
      this.#reads.get(name) ??
      this.#everything?.then(() => this.#nodes.get(name)) ??
      this.#fetchNode(name);
    this.#reads.set(name, read);
    return read;
  }

  /** Reads a namespace and its ancestors. */
  async readChain(name: string | undefined): Promise<void> {
    const met = new Set<string>();
    for (let next = name; next && !met.has(next); ) {
      met.add(next);
      const node = await this.readNode(next);
      next = node && this.#parentOf(node);
    }
  }

  /** Reads the descendants of a namespace, a generation at a time. */
  async readBelow(name: string, generations = Number.POSITIVE_INFINITY): Promise<void> {
    const met = new Set([name]);
    let level = [name];
    for (let depth = 0; depth < generations && level.length > 0; depth++) {
      if (this.#everything) return this.#everything;
      // A live list by field either brings the server's cache up to date or, with an old etcd,
      // decodes every hierarchy in the cluster. Either way, one is enough.
      const claimed = await this.#claimedChildren(level, { cached: depth > 0 });
      if (!claimed || met.size + claimed.length > MANY_NAMESPACES) return this.readEverything();
      const nodes = await Promise.all(claimed.map((child) => this.readNode(child)));
      level = nodes.flatMap((node) =>
        node && !met.has(node.name) && met.has(this.#parentOf(node) ?? '') ? node.name : [],
      );
      for (const child of level) met.add(child);
    }
  }

  readEverything(): Promise<void> {
    this.#everything ??= (this.cluster.once?.(readAll) ?? readAll(this.cluster)).then(
      (snapshot) => {
        for (const node of nodesOf(snapshot).filter(({ name }) => this.scope.manages(name))) {
          this.#nodes.set(node.name, node);
          this.#reads.set(node.name, Promise.resolve(node));
        }
      },
    );
    return this.#everything;
  }

  #parentOf(node: Node): string | undefined {
    return new Forest(this.scope, [node]).parentOf(node.name);
  }

  async #fetchNode(name: string): Promise<Node | undefined> {
    if (!isDnsLabel(name) || !this.scope.manages(name)) return undefined;
    const [namespace, hierarchy] = await Promise.all([
      this.cluster.get(Namespace, { name }),
      this.#listed.get(name) ??
        this.cluster.get(HierarchyConfiguration, { namespace: name, name: HIERARCHY_NAME }),
    ]);
    if (!namespace) return undefined;
    const node = { name, namespace, hierarchy, anchor: await this.#anchorOf(name, namespace) };
    this.#nodes.set(name, node);
    return node;
  }

  /** An anchor matters here only for the labels that it sets. */
  async #anchorOf(name: string, namespace: KubernetesObject) {
    const owner = ownerOf(namespace);
    if (!owner || !this.scope.managesLabels) return undefined;
    return this.cluster.get(SubnamespaceAnchor, { namespace: owner, name });
  }

  /** Nothing if the server cannot select on `spec.parent`, as before Kubernetes 1.31. */
  async #claimedChildren(
    parents: string[],
    { cached }: { cached: boolean },
  ): Promise<string[] | undefined> {
    const byParent = async (parent: string) => {
      const fieldSelector = `spec.parent=${parent}`;
      const found = await listIn(this.cluster)(HierarchyConfiguration, { fieldSelector, cached });
      for (const one of cached && !this.#trustsCache ? [] : found) {
        this.#listed.set(one.metadata.namespace ?? '', one);
      }
      return found.map(({ metadata }) => metadata.namespace ?? '');
    };
    const byAnchor = async (namespace: string) => {
      const found = await listIn(this.cluster)(SubnamespaceAnchor, {
        namespace,
        metadataOnly: true,
      });
      return found.map(({ metadata }) => metadata.name ?? '');
    };
    try {
      const names = await Promise.all([...parents.map(byParent), ...parents.map(byAnchor)]);
      return [...new Set(names.flat())];
    } catch (error) {
      if (isClusterError(error, 400)) return undefined;
      throw error;
    }
  }
}
