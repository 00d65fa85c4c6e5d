import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { describeWith } from '../../harness/parts.ts';
import { testCallers } from './callers.ts';
import { testDiagnosis } from './diagnosis.ts';
import { account, deployed, shown, startFleet, stopFleet, tokens } from './fleet.ts';
import { testInstall } from './install.ts';
import { testLockOut } from './lock-out.ts';
import { testPermissions } from './permissions.ts';
import { testRotate } from './rotate.ts';

// One story, in order: each part starts from the state that the one before it left.
describeWith(['kubernetes', 'controllers', 'moto'], 'a fleet of two clusters', () => {
  beforeAll(startFleet);
  afterAll(stopFleet);

  describe('install', testInstall);
  describe('callers', testCallers);
  describe('rotate', testRotate);
  describe('doctor and logs', testDiagnosis);
  describe('lock-out', testLockOut);
  describe('IAM', testPermissions);

  test('no token is in any log, template, stack output or reply', () => {
    const everything = [
      ...account.logs,
      ...shown,
      JSON.stringify([deployed.template, deployed.release]),
    ].join();
    expect(tokens.size).toBe(6);
    expect([...tokens].filter((token) => everything.includes(token))).toEqual([]);
  });
});
