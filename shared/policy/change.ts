/** A write that the API server admitted. It names the object, and holds none of its content. */
export interface Change {
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE';
  /** Empty for the core group. */
  readonly group: string;
  readonly kind: string;
  /** Absent for a cluster-scoped object, a Namespace included. */
  readonly namespace?: string;
  /** Empty when it is not known. */
  readonly name: string;
}
