import type { Dialect } from '../../admission-policies/compile.ts';
import { EXTENSIONS, type Library } from '../../cel/index.ts';
import { globalContext } from './libraries/global-context.ts';
import { images } from './libraries/images.ts';
import { math } from './libraries/math.ts';
import { regex } from './libraries/regex.ts';
import { resources } from './libraries/resource.ts';
import { texts } from './libraries/texts.ts';
import { times } from './libraries/times.ts';
import { transform } from './libraries/transform.ts';

const LIBRARIES = [
  EXTENSIONS,
  resources,
  images,
  globalContext,
  texts,
  times,
  math,
  regex,
  transform,
];

/** Kyverno's CEL, with what one kind of policy adds to it. */
export function dialectWith(variables: readonly string[] = [], functions: Library = []): Dialect {
  return {
    variables: ['resource', 'image', 'globalContext', 'exceptions', ...variables],
    functions: [...LIBRARIES.flat(), ...functions],
    withoutParams: true,
    mixedLiterals: true,
  };
}

export const KYVERNO_CEL = dialectWith();
