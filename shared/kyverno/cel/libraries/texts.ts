// Functions that hash, decode or make a text. None reads anything but its arguments.
import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { BYTES, fail, func, type Library, toJson, type Value } from '../../../cel/index.ts';
import { parseJson, stringifyJson } from '../../../json/codec.ts';
import { decodeCertificate } from '../../jmespath/certificate.ts';
import { randomText } from '../../jmespath/random.ts';
import { parseYaml } from '../../values/yaml.ts';
import { alsoUnder } from './spellings.ts';

const LARGEST_UNZIPPED = 4 * 2 ** 20;
const SERVICE_ACCOUNT = /^system:serviceaccount:([^:]+):([^:]+)$/;

/** A parser's own error would quote its input, which may be a Secret's. */
function orFail(problem: string, work: () => unknown): Value {
  try {
    return work() as Value;
  } catch {
    return fail(problem);
  }
}

function random(pattern: string): Value {
  return orFail('no text can be made for that pattern', () => randomText(pattern));
}

export const texts: Library = [
  ...['md5', 'sha1', 'sha256'].flatMap((algorithm) =>
    alsoUnder(
      'hash',
      func(algorithm, ['string'], 'string', ([text]) =>
        createHash(algorithm).update(text).digest('hex'),
      ),
    ),
  ),
  ...alsoUnder(
    'random',
    func('random', [], 'string', () => random('[0-9a-z]{8}')),
  ),
  ...alsoUnder(
    'random',
    func('random', ['string'], 'string', ([pattern]) => random(pattern)),
  ),
  func('json.unmarshal', ['string'], 'dyn', ([text]) =>
    orFail('it is not valid JSON', () => parseJson(text)),
  ),
  func('json.marshal', ['dyn'], 'string', ([value], run) => stringifyJson(toJson(value, run))),
  func('yaml.parse', ['string'], 'dyn', ([text]) =>
    orFail('it is not valid YAML', () => parseYaml(text)),
  ),
  func('x509.decode', ['string'], 'dyn', ([pem]) =>
    orFail('it is not a certificate or a request for one, in PEM', () => decodeCertificate(pem)),
  ),
  func('gzip.compress', ['string'], BYTES, ([text]) => BYTES.of(gzipSync(text))),
  func('gzip.decompress', [BYTES], 'string', ([{ value }], run) => {
    const text = orFail(`it is not gzip of at most ${LARGEST_UNZIPPED} bytes`, () =>
      gunzipSync(value, { maxOutputLength: LARGEST_UNZIPPED }).toString(),
    );
    run.charge(String(text).length / 10);
    return text;
  }),
  ...alsoUnder(
    'user',
    func('parseServiceAccount', ['string'], 'map(string, string)', ([username]) => {
      const [, Namespace = '', Name = ''] = SERVICE_ACCOUNT.exec(username) ?? [];
      return { Namespace, Name };
    }),
  ),
];
