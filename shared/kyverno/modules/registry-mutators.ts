import type { LoadedInput } from '../../policy/loaded.ts';
import type { Deployment } from '../admission/deployed.ts';
import { mutatorsOf } from '../admission/mutator.ts';
import { allExtensions } from './all-extensions.ts';

export default ({ data }: LoadedInput) =>
  mutatorsOf((data as Deployment).policies, allExtensions(data as Deployment));
