import type { Library } from '../values/overload.ts';
import { addresses } from './addresses.ts';
import { authorizer } from './authorizer.ts';
import { calendar } from './calendar.ts';
import { conversions } from './conversions.ts';
import { formats } from './formats.ts';
import { lists } from './lists.ts';
import { operators } from './operators.ts';
import { optionals } from './optionals.ts';
import { quantities } from './quantities.ts';
import { regex } from './regex.ts';
import { strings } from './strings.ts';
import { urls } from './urls.ts';
import { versions } from './versions.ts';

/** What kube-apiserver 1.34 offers to an admission policy. */
export const KUBERNETES: Library = [
  operators,
  conversions,
  calendar,
  optionals,
  strings,
  regex,
  lists,
  quantities,
  versions,
  addresses,
  urls,
  formats,
  authorizer,
].flat();
