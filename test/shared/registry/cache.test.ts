import { expect, test } from 'vitest';
import { boundedCache } from '../../../shared/registry/cache.ts';

test('the oldest entries make room, and none outlives its time', () => {
  const cache = boundedCache(10);
  const put = (key, size, until = Infinity) => cache.set(key, key, { size, until });
  put('a', 4);
  put('b', 4);
  put('a', 4);
  put('c', 4);
  put('huge', 11);
  put('past', 1, Date.now() - 1);
  expect(['a', 'b', 'c', 'huge', 'past'].filter(cache.get)).toEqual(['a', 'c']);
});
