import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { AWS_SDK, lockedPackages } from './registry.ts';

// The SDK's parts ask for one another by caret ranges, and npm ignores the lock file, and the
// shrinkwrap, of a tarball. It does reuse a version that is in the tree already, so each is named.
test('package.json names every part of the AWS SDK, at the one version that is locked', () => {
  const pinned = Object.entries(manifest.dependencies).filter(([name]) => AWS_SDK.test(name));
  const locked = lockedPackages()
    .filter(({ name, dev }) => AWS_SDK.test(name) && !dev)
    .map(({ name, version }) => [name, version]);
  expect(locked.length).toBeGreaterThan(0);
  expect(pinned.sort()).toEqual(locked.sort());
});
