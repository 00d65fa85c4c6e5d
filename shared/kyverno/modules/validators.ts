import type { LoadedInput } from '../../policy/loaded.ts';
import type { Deployment } from '../admission/deployed.ts';
import { validatorsOf } from '../admission/validator.ts';

export default ({ data }: LoadedInput) => validatorsOf((data as Deployment).policies, {});
