import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { compile } from '../../../infra/compiler/compile.ts';
import { packagePath } from '../../../infra/package-root.ts';

const REVIEWS = 50;
const REQUEST_BYTES = 50_000;

// Compiled as an artifact is, and in a process of its own, since it is about what V8 makes of the code.
const contents = `
  import { getHeapSpaceStatistics } from 'node:v8';
  import { defineValidator, Pod } from './shared/index.ts';
  import { bindPolicy } from './shared/policy/bind.ts';
  import { runPolicy } from './shared/policy/run-policy.ts';
  import { requestFor } from './shared/review/request-for.ts';

  const bound = bindPolicy(defineValidator({ on: [Pod], bounded: true, validate() {} }));
  const text = JSON.stringify({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'web', annotations: { filler: 'x'.repeat(${REQUEST_BYTES}) } },
  });
  async function oldBytesAfterReviews() {
    for (let sent = 0; sent < ${REVIEWS}; sent++) {
      await runPolicy(bound, requestFor(JSON.parse(text)), { place: {} });
      gc({ type: 'minor' });
    }
    return getHeapSpaceStatistics().find((one) => one.space_name === 'old_space').space_used_size;
  }
  oldBytesAfterReviews().then(async (before) => console.log((await oldBytesAfterReviews()) - before));`;

test('a request that has been judged is not moved to the old generation', () => {
  const stdin = { contents, resolveDir: packagePath('.') };
  const { code } = compile({ stdin, minifySyntax: true });
  const grown = Number(execFileSync(process.execPath, ['--expose-gc'], { input: code }));
  expect(Math.abs(grown)).toBeLessThan((REVIEWS * REQUEST_BYTES) / 5);
});
