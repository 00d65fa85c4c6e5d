import { defineSet } from '../../shared/index.ts';
import { params } from './params.ts';
import { pin } from './pin.ts';
import { verify } from './verify.ts';

export default defineSet({
  description: 'Admits only images that trusted signers have signed, and pins them by digest.',
  params,
  members: { '': verify, pin },
});
