import { expect, test } from 'vitest';
import { defineValidator, Pod } from '../../../shared/index.ts';
import { bindPolicy } from '../../../shared/policy/bind.ts';
import { runPolicy } from '../../../shared/policy/run-policy.ts';
import { requestFor } from '../../../shared/review/request-for.ts';
import { pod } from '../../harness/objects.ts';

test.each([
  ['logs the whole request', ({ log, request }) => log('seen', { ...request }), 'warn'],
  ['copies its context', (context) => ({ ...context, ...context.request }), 'warn'],
  ['reads a name', ({ request }) => request.userInfo.username, 'deny'],
  ['reads groups and then logs', ({ request, log }) => log(request.userInfo.groups[0]), 'deny'],
  ['clones the request', ({ request }) => structuredClone(request), 'deny'],
])('an old violation, for a policy that %s', async (_, look, verdict) => {
  const policy = defineValidator({
    on: [Pod],
    validate(context) {
      look(context);
      context.deny('spec', 'is wrong');
    },
  });
  const request = requestFor(pod('web'), { operation: 'UPDATE', oldObject: pod('web') });
  const log = (...line) => JSON.stringify(line);
  const decision = await runPolicy(bindPolicy(policy), request, { place: {}, log });
  expect([decision.verdict, decision.readRequester]).toEqual([
    verdict,
    verdict === 'deny' || undefined,
  ]);
});
