import { Unavailable } from '../../errors/unavailable.ts';

/** A host that the operator chose gave no answer, so nothing can be said of the configuration. */
export class Unreachable extends Unavailable {}
