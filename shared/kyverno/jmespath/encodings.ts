import { createHash } from 'node:crypto';
import { parseJson } from '../../json/codec.ts';
import { parseYaml } from '../values/yaml.ts';
import { decodeCertificate } from './certificate.ts';
import { type JmesFunction, taking } from './signature.ts';

const hash = (algorithm: string) =>
  taking(['string'], (text) => createHash(algorithm).update(text).digest('hex'));

export const ENCODINGS: Record<string, JmesFunction> = {
  base64_encode: taking(['string'], (text) => Buffer.from(text).toString('base64')),
  base64_decode: taking(['string'], (text) => {
    const joined = text.replace(/[\r\n]/g, '');
    // Node would pass over what is not base64.
    if (joined.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(joined)) {
      throw new SyntaxError('the text is not base64');
    }
    return Buffer.from(joined, 'base64').toString();
  }),
  parse_json: taking(['string'], parseJson),
  parse_yaml: taking(['string'], parseYaml),
  md5: hash('md5'),
  sha1: hash('sha1'),
  sha256: hash('sha256'),
  x509_decode: taking(['string'], decodeCertificate),
};
