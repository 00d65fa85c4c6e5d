import type { LoadedInput } from '../../policy/loaded.ts';
import type { Deployment } from '../admission/deployed.ts';
import { validatorsOf } from '../admission/validator.ts';
import { cel } from '../extensions/cel.ts';

export default ({ data }: LoadedInput) => validatorsOf((data as Deployment).policies, { cel });
