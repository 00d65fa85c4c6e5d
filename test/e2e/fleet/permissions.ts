import { expect, test } from 'vitest';
import { OPERATOR, operatorPolicy, refusals, withoutGrant } from '../../harness/iam.ts';
import { account } from './fleet.ts';

// No cluster of this fleet is on EKS.
const operatorActions = operatorPolicy()
  [OPERATOR].flatMap(({ Action }) => Action)
  .filter((action) => !action.startsWith('eks:'));

export function testPermissions() {
  test("every call was allowed by its function's role, or by the manual's policy", () => {
    const { calls, refused } = account.iam;
    expect(calls.map(({ caller }) => caller)).toEqual(
      expect.arrayContaining([OPERATOR, 'pod-naming', 'frozen', '_fallback']),
    );
    expect(refused).toEqual([]);
  });

  test.each([
    ['pod-naming', 'secretsmanager:GetSecretValue', 'callers/prod'],
    ['_fallback', 'secretsmanager:GetSecretValue', 'callers/prod'],
    ['frozen', 'secretsmanager:GetSecretValue', 'accounts/frozen/prod'],
    ...operatorActions.map((action) => [OPERATOR, action, '']),
  ])('the check fails if %s loses %s', (caller, action, resource) => {
    const { calls, policies } = account.iam;
    expect(refusals(calls, policies)).toEqual([]);
    expect(refusals(calls, withoutGrant(policies, caller, action))).toContainEqual(
      expect.stringMatching(`^${caller} may not ${action} on .*${resource}`),
    );
  });
}
