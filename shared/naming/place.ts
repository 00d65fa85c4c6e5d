/** Where code is running, by the names in `gatehouse.yaml`. */
export interface Place {
  readonly deployment: string;
  readonly function: string;
  readonly cluster: string;
}
