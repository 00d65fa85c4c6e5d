import type { LoadedInput } from '../../policy/loaded.ts';
import type { Deployment } from '../admission/deployed.ts';
import { validatorsOf } from '../admission/validator.ts';
import { allExtensions } from './all-extensions.ts';

export default ({ data }: LoadedInput) =>
  validatorsOf((data as Deployment).policies, allExtensions(data as Deployment));
