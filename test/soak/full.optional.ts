// `npm run soak`
import { test } from 'vitest';
import { soak } from './soak.ts';

test('100,000 reviews through 100 faults', { timeout: 3_600_000 }, async () => {
  await soak({ reviews: 100_000, episodes: 100, print: console.log });
});
