import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { loadDeployment } from '../../../infra/config/load.ts';
import { releaseOf } from '../../../infra/manifests/release.ts';
import { describeLingering } from '../../../infra/operate/rotate.ts';
import { packagePath } from '../../../infra/package-root.ts';
import { configFile } from '../../harness/files.ts';

const load = (value, rest = '') =>
  loadDeployment(configFile(`name: platform\ntokenCacheSeconds: ${value}\n${rest}`));

test.each(['0', '9', '3601', '-60', '90.5', '15m', '"900"', '1e30'])(
  'tokenCacheSeconds: %s is refused once, with its line and the range',
  (value) => {
    expect(() => load(value)).toThrow(
      /^\S+:2: tokenCacheSeconds: must be a whole number of seconds from 10 to 3600, such as 900 \(found \S+\)$/,
    );
  },
);

test('it draws a warning where no cluster has a token', () => {
  const config = {
    tokenCacheSeconds: 900,
    clusters: { metal: { auth: 'mtls' } },
    domain: { name: 'admission.example.com', certificateArn: 'arn:a', truststoreFile: 'ca.pem' },
  };
  const roots = readFileSync(packagePath('infra/manifests/amazon-roots.pem'));
  expect(loadDeployment(configFile(config, { 'ca.pem': roots })).warnings).toEqual([
    expect.stringContaining('tokenCacheSeconds: has no effect, since every cluster uses mtls'),
  ]);
  expect(load(900).warnings).toEqual([]);
});

const HASTEN =
  ' If it has leaked, lower tokenCacheSeconds and deploy now: that replaces every instance that remembers it.';

test.each([
  [10, '10 seconds.'],
  [60, 'a minute.'],
  [90, `90 seconds.${HASTEN}`],
  [3600, `60 minutes.${HASTEN}`],
])('after a deploy with %i, a rotation says how long the old token lingers', (seconds, words) => {
  expect(describeLingering(releaseOf(load(seconds)))).toBe(
    `The old token stops working within ${words}`,
  );
});
