import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { isDeployedAs } from '../../../infra/rollout/template-changes.ts';
import { fakeFleet, webhooksTo } from '../../harness/fake-fleet.ts';

const PROD = { name: 'prod', stack: 'eu', context: 'prod' };
const LAB = { name: 'lab', stack: 'eu', context: 'lab' };

let world;
beforeEach(() => {
  world = fakeFleet();
});
afterEach(() => vi.useRealTimers().restoreAllMocks());

const installedIn = (context) => world.webhooks[context]?.ValidatingWebhookConfiguration?.code;

describe('a deploy that would lock a cluster out is refused', () => {
  beforeEach(async () => {
    world.clusters = [PROD, LAB];
    await world.rollOut('one');
  });
  afterEach(() => expect(world.lines).not.toContain('rolling back'));

  test('when it has left the config, until the operator says that it is gone', async () => {
    world.clusters = [PROD];
    await expect(world.rollOut('two')).rejects.toThrow(/lab has left the config.*--forget lab/);
    expect(world.running).toBe('one');
    expect(await world.rollOut('two', { forget: ['lab'] })).toBe('passed');
  });

  test('when it has moved, and is skipped', async () => {
    world.clusters = [PROD, { ...LAB, stack: 'us' }];
    await expect(world.rollOut('two', { skip: ['lab'] })).rejects.toThrow('lab is skipped');
  });

  test('when a switch moved only one of its configurations', async () => {
    world.clusters = [PROD, { ...LAB, stack: 'us' }];
    for (const [kind, moved] of Object.entries(webhooksTo('platform-us', 'lab'))) {
      world.webhooks.lab = { ...webhooksTo('platform-eu', 'lab'), [kind]: moved };
      await expect(world.rollOut('two', { forget: ['lab'] })).rejects.toThrow('lab still calls');
    }
  });

  test('when its entry was renamed', async () => {
    world.clusters = [PROD, { ...LAB, name: 'sandbox' }];
    const error = await world.rollOut('two', { forget: ['lab'] }).catch((thrown) => thrown);
    expect(`${error.cause}`).toContain('installed as lab, not sandbox');
    expect(world.running).toBe('one');
  });
});

test('a fault takes the stack and its webhooks back, and a mended release moves them on', async () => {
  await world.rollOut('one');
  expect(await world.rollOut('broken')).toBe('faulty');
  expect([world.running, installedIn('prod')]).toEqual(['one', 'one']);
  expect(await world.rollOut('two')).toBe('passed');
  await world.rollBack();
  await world.rollBack();
  expect([world.running, installedIn('prod')]).toEqual(['one', 'one']);
});

describe('a release that is deployed before its rollout', () => {
  test('is held against the one before, and goes back to that', async () => {
    await world.rollOut('one');
    world.cdkDeploy('broken');
    for (let writes = 0; writes < 5; writes++) world.serveWrites();
    expect(await world.rollOut('broken')).toBe('faulty');
    expect(world.running).toBe('one');
  });

  test('by an interrupted first rollout leaves no cluster calling it', async () => {
    world.cdkDeploy('broken');
    expect(await world.rollOut('broken')).toBe('faulty');
    expect(world.webhooks.prod).toEqual({});
  });

  test('is not said to be rolled back where there is nothing earlier', async () => {
    world.cdkDeploy('broken');
    world.webhooks.prod = webhooksTo('platform-eu', 'prod', 'broken');
    await expect(world.rollOut('broken')).rejects.toThrow(
      /nothing was rolled back.*previous commit/,
    );
  });

  test('is known although CloudFormation has lost its accents', () => {
    expect(isDeployedAs({ Description: 'café' }, { Description: 'caf?' })).toBe(true);
    expect(isDeployedAs({ Description: 'cafe' }, { Description: 'caf?' })).toBe(false);
  });
});

test.each([
  ['a rollout that allowed its failures', () => world.rollOut('broken', { maxFailures: 1 })],
  ['cdk deploy', () => world.cdkDeploy('broken')],
])('after %s and a rollback, those failures do not excuse the next', async (_, deploy) => {
  await world.rollOut('one');
  await deploy();
  for (let writes = 0; writes < 5; writes++) world.serveWrites();
  await world.rollBack();
  expect(await world.rollOut('broken')).toBe('faulty');
});

test("a rollout waits for an interrupted one's deploy to end", async () => {
  await world.rollOut('one');
  world.statuses = ['UPDATE_IN_PROGRESS', 'UPDATE_IN_PROGRESS'];
  expect(await world.rollOut('two')).toBe('passed');
  expect(world.lines).toContain('waiting for CloudFormation: platform-eu is UPDATE_IN_PROGRESS');
});

test("nothing is deployed with another account's credentials", async () => {
  world.account = '444455556666';
  await expect(world.rollOut('one')).rejects.toThrow('give the stack a profile or a role');
  expect(world.template).toBeUndefined();
});

test("another Lambda in one's own stack is passed over", async () => {
  const Properties = { FunctionName: 'reports' };
  world.otherResources = { Reports: { Type: 'AWS::Lambda::Function', Properties } };
  expect(await world.rollOut('one')).toBe('passed');
});

test('a skipped cluster is left alone by the rollback too', async () => {
  world.clusters = [PROD, LAB];
  await world.rollOut('one');
  world.down = ['lab'];
  expect(await world.rollOut('broken', { skip: ['lab'] })).toBe('faulty');
});

test("a stack that only stands by is not watched for another's skipped cluster", async () => {
  world.clusters = [{ ...PROD, stack: 'us', standby: 'eu' }];
  await world.rollOut('one', { skip: ['prod'] });
  expect(world.lines).toContain('no cluster calls it, so there is nothing to watch');
});

describe('a rollback', () => {
  beforeEach(() => world.rollOut('one'));

  test('is refused if the earlier release does not know a cluster that is not reached', async () => {
    world.clusters = [PROD, LAB];
    await world.rollOut('two');
    world.down = ['lab'];
    await expect(world.rollBack()).rejects.toThrow(/would lock it out.*--skip lab/);
    expect(world.running).toBe('two');
    expect([await world.rollBack({ skip: ['lab'] }), world.running]).toEqual([[], 'one']);
  });

  test('goes on without one that it knows', async () => {
    await world.rollOut('two');
    world.down = ['prod'];
    expect(await world.rollBack()).toEqual(['prod was not reached: no answer']);
    expect(world.running).toBe('one');
  });

  test('restores the webhooks of a cluster in which the release turned everything off', async () => {
    await world.rollOut('off');
    await world.rollBack();
    expect(installedIn('prod')).toBe('one');
  });

  test("leaves commands needing no release but the template's", async () => {
    await world.rollOut('two');
    await world.rollBack();
    world.objects.delete('one.json');
    expect((await world.find()).release.code).toBe('one');
  });
});
