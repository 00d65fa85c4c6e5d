import { fail, noSuchOverload } from '../values/errors.ts';
import { func, type Library, method } from '../values/overload.ts';
import { BYTES } from '../values/value.ts';
import { math } from './math.ts';

const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;

function decodeBase64(text: string): Buffer {
  const packed = text.replace(/[\r\n]/g, '');
  const isWhole = packed.endsWith('=') ? packed.length % 4 === 0 : packed.length % 4 !== 1;
  return isWhole && BASE64.test(packed)
    ? Buffer.from(packed, 'base64')
    : fail('illegal base64 data');
}

/** CEL's own extensions that Kubernetes leaves off. */
export const EXTENSIONS: Library = [
  ...math,
  // Declaring it turns the macro on.
  func('cel.bind', [], 'dyn', noSuchOverload),
  func('base64.encode', [BYTES], 'string', ([{ value }]) => value.toString('base64')),
  func('base64.decode', ['string'], BYTES, ([text]) => BYTES.of(decodeBase64(text))),
  method('reverse', ['string'], 'string', ([text]) => Array.from(text).reverse().join('')),
];
