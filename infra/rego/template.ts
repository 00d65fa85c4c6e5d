// What an engine gives the Rego compiler, and what it is told in return.

/** A ConstraintTemplate's Rego. The package of `rego` has the rule `violation`. */
export interface RegoTemplate {
  readonly rego: string;
  readonly libs?: readonly string[];
  /** @default 'v0' */
  readonly version?: 'v0' | 'v1';
}

export interface RegoPlace {
  /** The index in `libs`, or nothing for `rego` itself. */
  readonly lib?: number;
  /** From 1. */
  readonly row: number;
  readonly column: number;
  /** The same place as an index into that text. */
  readonly offset: number;
}

export interface RegoProblem extends RegoPlace {
  readonly message: string;
}

/** Objects that are read from `data.inventory`. A part that is missing may be anything. */
export interface InventoryRead extends RegoPlace {
  readonly scope?: 'cluster' | 'namespace';
  readonly namespace?: string;
  /** The namespace is that of the review or of its object. */
  readonly ownNamespace?: true;
  /** As in `apiVersion`. */
  readonly groupVersion?: string;
  readonly kind?: string;
  readonly name?: string;
}

/** What `violation` may come to read. It errs towards more. */
export interface RegoReads {
  readonly userInfo: boolean;
  readonly namespaceObject: boolean;
  readonly inventory: readonly InventoryRead[];
  /** Set if each rule of `violation` asks for one kind of object, so that no other can violate. */
  readonly kinds?: readonly string[];
  /** The API groups that those rules ask for, and that may be custom. */
  readonly groups?: readonly string[];
}

export interface CompiledTemplate {
  /** What `RegoProgram.violations` takes. */
  readonly entrypoint: string;
  readonly problems: readonly RegoProblem[];
  /** Nothing, if there are problems. */
  readonly reads: RegoReads;
}

export interface CompiledRego {
  /** In the order in which they were given. */
  readonly templates: readonly CompiledTemplate[];
  /** The side files that `new RegoProgram(file)` reads. They hold the templates without problems. */
  readonly files: ReadonlyMap<string, Uint8Array>;
}
