import { test } from 'vitest';
import { describeWith } from '../harness/parts.ts';
import { soak } from './soak.ts';

describeWith(['kubernetes', 'opa'], 'a short soak', () => {
  test('gives no wrong answer through each kind of fault', { timeout: 600_000 }, async () => {
    await soak({ reviews: 3000, episodes: 5 });
  });
});
