import { describeWith } from '../../harness/parts.ts';
import { cases } from './cases.ts';
import { property } from './property.ts';
import { useMutators } from './rig.ts';

describeWith(
  ['kubernetes', 'controllers'],
  'no mutator makes an object invalid or unable to run',
  () => {
    const rig = useMutators();
    cases(rig);
    property(rig);
  },
);
