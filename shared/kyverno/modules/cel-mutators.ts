import type { LoadedInput } from '../../policy/loaded.ts';
import type { Deployment } from '../admission/deployed.ts';
import { mutatorsOf } from '../admission/mutator.ts';
import { cel } from '../extensions/cel.ts';

export default ({ data }: LoadedInput) => mutatorsOf((data as Deployment).policies, { cel });
