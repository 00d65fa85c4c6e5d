import type { Library } from '../values/overload.ts';
import { authorizer } from './authorizer.ts';
import { operators } from './operators.ts';
import { optionals } from './optionals.ts';

/** What kube-apiserver 1.34 offers to an admission policy. */
export const KUBERNETES: Library = [...operators, ...optionals, ...authorizer];
