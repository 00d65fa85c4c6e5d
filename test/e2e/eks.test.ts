// The installer's real artifact, under its role's policy, against a real API server.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { installedConfigurations } from '../../infra/operate/apply.ts';
import { ConfigMap, ServiceAccount } from '../../shared/index.ts';
import { resolved } from '../harness/assembly.ts';
import { startAccount } from '../harness/aws.ts';
import { startCloudFormation } from '../harness/cloudformation.ts';
import { startCluster } from '../harness/cluster.ts';
import { startEksCluster } from '../harness/eks.ts';
import { refusals, withoutGrant } from '../harness/iam.ts';
import { pod } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { policies } from '../harness/policies.ts';
import { webhooksSettled } from '../harness/webhooks.ts';

const INSTALLER = '_installer';
const INSTALLED = 'platform/prod-eks';
const ADOPTED = 'platform/prod-eks/adopted';
const INVENTED = 'platform-GatehouseinstallerWebhooksprodeksA7046764-1A2B3C4D5E6F';
const SUCCESS = { Status: 'SUCCESS' };

const UPDATING = 'UPDATE_IN_PROGRESS';
const CLEANING_UP = 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS';
const ROLLING_BACK = 'UPDATE_ROLLBACK_IN_PROGRESS';
const CLEANING_UP_ROLLBACK = 'UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS';
const DESTROYING = 'DELETE_IN_PROGRESS';

const eks = { access: { eks: 'prod-eks' } };
const onDeploy = { ...eks, installOnDeploy: true };

let account;
let cluster;
let stack;
let deployed;

async function start() {
  [account, cluster, stack] = await Promise.all([
    startAccount(),
    startEksCluster('prod-eks', { controllers: 'serviceaccount-token' }),
    startCloudFormation((_, line) => account.logs.push(line)),
  ]);
  // A role's session token goes into the EKS token, so it holds signs that need escaping.
  account.functionEnv.AWS_SESSION_TOKEN = 'a+b/c=';
  const { endpointFor } = account.iam;
  account.iam.endpointFor = (call) => {
    if (call.service === 'eks') return cluster.endpoint;
    const asksForStatus = call.service === 'cloudformation' && call.caller === INSTALLER;
    return asksForStatus ? stack.url : endpointFor(call);
  };
  await cluster.client.create(ConfigMap, { metadata: { name: 'frozen', namespace: 'default' } });
  await deploy({ prod: onDeploy });
}

async function deploy(clusters) {
  const functions = { frozen: { use: './frozen.ts' } };
  deployed = await account.deploy({ functions, clusters }, policies);
  for (const { PrincipalArn, KubernetesGroups } of deployed.resources('AWS::EKS::AccessEntry')) {
    const lambda = deployed
      .resources('AWS::Lambda::Function')
      .find(({ Role }) => resolved(Role) === resolved(PrincipalArn));
    cluster.accessEntries.set(
      lambda.FunctionName.replace('platform-', ''),
      KubernetesGroups ?? ['system:masters'],
    );
  }
}

/** The installer's waits are a share of its time, so with `seconds` it gives up sooner. */
function send(status, RequestType, PhysicalResourceId, { seconds, ...overrides } = {}) {
  const [{ id, DependsOn, ...properties }] = deployed.resources('Custom::GatehouseWebhooks');
  const installer = deployed.functionBehind(properties.ServiceToken, account.functionEnv);
  stack.status = status;
  return stack.send(
    { ...installer, timeoutSeconds: seconds ?? installer.timeoutSeconds },
    {
      RequestType,
      PhysicalResourceId,
      LogicalResourceId: id,
      ResourceProperties: { ...resolved(properties), host: account.gateway.host, ...overrides },
    },
  );
}
const deadEndpoint = { host: '127.0.0.1:1', seconds: 40 };

const operate = (...args) => account.gatehouse([...args, '--kubeconfig', cluster.kubeconfig]);

/** The denial comes from a function that has read the cluster, so it shows that all of it works. */
async function expectEnforcing() {
  await webhooksSettled(cluster);
  const { stderr } = await cluster.kubectl(['create', '--dry-run=server', '-f', '-'], {
    input: pod('web-1'),
  });
  expect(stderr).toContain('the namespace is frozen');
}
const expectUninstalled = async () =>
  expect(await installedConfigurations(cluster.client, 'platform')).toEqual([]);

/** Runs `work` while the installer lacks a grant, and checks that it did need it. */
async function lacking(action, work) {
  const { iam } = account;
  const whole = iam.policies;
  const restore = () => void Object.assign(iam, { policies: whole });
  iam.policies = withoutGrant(whole, INSTALLER, action);
  const result = await work(restore).finally(restore);
  const others = iam.refused.filter((reason) => !reason.includes(`may not ${action}`));
  expect([iam.refused.splice(0).length > 0, others]).toEqual([true, []]);
  return result;
}

async function whileUnreachable(work) {
  cluster.described.server = 'https://127.0.0.1:1';
  await work().finally(() => Object.assign(cluster.described, { server: cluster.server }));
}

// One story, in order: each test starts from the state that the one before it left.
describeWith(['kubernetes', 'controllers', 'moto'], 'an EKS cluster with installOnDeploy', () => {
  beforeAll(start);
  afterAll(() => Promise.all([account?.stop(), cluster?.stop(), stack?.close()]));

  describe('a cluster that was not installed', () => {
    test('gets nothing, and fails the deploy, while the endpoint does not answer', async () => {
      expect(await send('CREATE_IN_PROGRESS', 'Create', undefined, deadEndpoint)).toMatchObject({
        Status: 'FAILED',
        Reason: expect.stringContaining('does not answer'),
        PhysicalResourceId: INSTALLED,
      });
      await expectUninstalled();
    });

    test('gets nothing from a Create that is still running when the rollback starts', async () => {
      expect((await send('ROLLBACK_IN_PROGRESS', 'Create')).Reason).toContain('rolled back');
      await expectUninstalled();
    });

    test('is installed once a new grant applies, and is read as the role', async () => {
      const answer = await lacking('s3:GetObject', async (restore) => {
        const sent = send('CREATE_IN_PROGRESS', 'Create');
        await expect.poll(() => account.iam.refused.length).toBeGreaterThan(1);
        restore();
        return sent;
      });
      expect(answer).toMatchObject({
        ...SUCCESS,
        contentType: undefined,
        RequestId: 'request',
        PhysicalResourceId: INSTALLED,
      });
      await expectEnforcing();
      expect(await cluster.client.list(ServiceAccount)).toEqual([]);
    });

    test('keeps its physical ID in an update, which waits for a slow route', async () => {
      const routes = deployed.routes(account.functionEnv);
      account.gateway.deploy([]);
      const sent = send(UPDATING, 'Update', INSTALLED);
      await sleep(8_000);
      account.gateway.deploy(routes);
      expect(await sent).toMatchObject({ ...SUCCESS, PhysicalResourceId: INSTALLED });
      expect(await operate('doctor')).toMatchObject({ code: 0 });
    });

    test('fails an update while unreachable, but not the rollback', async () => {
      await whileUnreachable(async () => {
        expect(await send(UPDATING, 'Update', INSTALLED)).toMatchObject({
          Status: 'FAILED',
          PhysicalResourceId: INSTALLED,
        });
        expect(await send(ROLLING_BACK, 'Update', INSTALLED)).toMatchObject({
          ...SUCCESS,
          PhysicalResourceId: INSTALLED,
        });
      });
      expect(account.logs.join()).toContain('the rollback goes on without this cluster');
      await expectEnforcing();
    });

    test('holds up the deletion of its endpoint while unreachable', () =>
      whileUnreachable(async () => {
        for (const status of [DESTROYING, 'ROLLBACK_IN_PROGRESS'])
          expect((await send(status, 'Delete', INSTALLED)).Status).toBe('FAILED');
      }));

    test('is uninstalled by the rollback of its Create', async () => {
      expect(await send(CLEANING_UP_ROLLBACK, 'Delete', INSTALLED)).toMatchObject(SUCCESS);
      await expectUninstalled();
    });

    test('is uninstalled by the rollback of a Create that installed it and was cancelled', async () => {
      expect(await send(UPDATING, 'Create')).toMatchObject(SUCCESS);
      expect(await send(CLEANING_UP_ROLLBACK, 'Delete', INVENTED)).toMatchObject(SUCCESS);
      await expectUninstalled();
    });
  });

  describe('a cluster that was installed with service accounts', () => {
    async function moveToEks() {
      await deploy({ prod: {} });
      expect(await operate('install')).toMatchObject({ code: 0 });
      expect(await account.secret('accounts/frozen/prod')).toHaveProperty('token');
      await deploy({ prod: onDeploy });
    }

    test('moves to access.eks, and its stored tokens are deleted', async () => {
      await moveToEks();
      expect(await send(UPDATING, 'Create')).toMatchObject({
        ...SUCCESS,
        PhysicalResourceId: ADOPTED,
      });
      await expectEnforcing();
      await expect(account.secret('accounts/frozen/prod')).rejects.toThrow(/find|deleted/);
    });

    test('moves even if they cannot be deleted', async () => {
      await moveToEks();
      const answer = await lacking('secretsmanager:DeleteSecret', () => send(UPDATING, 'Create'));
      expect(answer).toMatchObject(SUCCESS);
      expect(account.logs.join()).toContain('accounts/frozen/prod is left');
      await expectEnforcing();
    });
  });

  describe('a cluster that was installed before the key was turned on', () => {
    test('stays enforcing when another cluster fails the deploy', async () => {
      const { PhysicalResourceId } = await send(UPDATING, 'Create');
      expect((await send(UPDATING, 'Create', undefined, { eks: 'other' })).Status).toBe('FAILED');
      expect(await send(CLEANING_UP_ROLLBACK, 'Delete', PhysicalResourceId)).toMatchObject({
        ...SUCCESS,
        PhysicalResourceId,
      });
      await expectEnforcing();
    });

    test('stays enforcing when its own Create fails', async () => {
      const failed = await send(UPDATING, 'Create', undefined, deadEndpoint);
      expect(failed).toMatchObject({ Status: 'FAILED', PhysicalResourceId: 'nothing-to-undo' });
      expect(await send(CLEANING_UP_ROLLBACK, 'Delete', 'nothing-to-undo')).toMatchObject(SUCCESS);
      await expectEnforcing();
    });

    test('stays enforcing when its Create is cancelled', async () => {
      expect(await send(CLEANING_UP_ROLLBACK, 'Delete', INVENTED)).toMatchObject({
        ...SUCCESS,
        PhysicalResourceId: INVENTED,
      });
      await expectEnforcing();
    });

    test("stays enforcing, and fails the Delete, if the stack's status cannot be read", async () => {
      const answer = await lacking('cloudformation:DescribeStacks', () =>
        send(CLEANING_UP_ROLLBACK, 'Delete', ADOPTED),
      );
      expect(answer.Status).toBe('FAILED');
      await expectEnforcing();
    });

    test('is renamed by the steps in the manual, and enforces after each', async () => {
      const [before] = deployed.resources('Custom::GatehouseWebhooks');
      await deploy({ prod: eks, production: onDeploy });
      expect(deployed.resources('Custom::GatehouseWebhooks')).toMatchObject([{ id: before.id }]);
      await expectEnforcing();
      expect(await send(UPDATING, 'Update', ADOPTED)).toMatchObject({
        ...SUCCESS,
        PhysicalResourceId: ADOPTED,
      });
      await deploy({ production: onDeploy });
      await expectEnforcing();
    });

    test('stays enforcing when an entry goes that it is no longer installed as', async () => {
      expect(await send(CLEANING_UP, 'Delete', ADOPTED, { cluster: 'prod' })).toMatchObject(
        SUCCESS,
      );
      await expectEnforcing();
    });

    test('stays enforcing when a stack goes that it no longer calls', async () => {
      expect(await send(DESTROYING, 'Delete', ADOPTED, { stack: 'platform-old' })).toMatchObject(
        SUCCESS,
      );
      await expectEnforcing();
    });

    test('is uninstalled when the key is turned off', async () => {
      expect(await send(CLEANING_UP, 'Delete', ADOPTED)).toMatchObject(SUCCESS);
      await expectUninstalled();
    });
  });

  test.each([INSTALLED, ADOPTED])('a destroy uninstalls %s', async (id) => {
    expect(await send(UPDATING, 'Update', id)).toMatchObject(SUCCESS);
    expect(await send(DESTROYING, 'Delete', id)).toMatchObject(SUCCESS);
    await expectUninstalled();
  });

  test('a destroy is not held up by a cluster that is gone', async () => {
    expect(await send(DESTROYING, 'Delete', 'platform/gone', { eks: 'gone' })).toMatchObject(
      SUCCESS,
    );
  });

  test.each([
    [INSTALLER, 'cloudformation:DescribeStacks'],
    [INSTALLER, 'eks:DescribeCluster'],
    [INSTALLER, 's3:GetObject'],
    [INSTALLER, 'secretsmanager:DeleteSecret'],
    [INSTALLER, 'secretsmanager:GetSecretValue'],
    ['frozen', 'eks:DescribeCluster'],
  ])('the IAM check fails if %s loses %s', (caller, action) => {
    // Each release has a key of its own, so the last policy does not cover the earlier ones.
    const { calls, policies: whole } = account.iam;
    const last = calls.findLast((call) => call.caller === caller && call.needs[action]);
    expect(refusals([last], whole)).toEqual([]);
    expect(refusals([last], withoutGrant(whole, caller, action))).toEqual([
      expect.stringContaining(`${caller} may not ${action}`),
    ]);
  });

  test('neither token reaches a log or CloudFormation', async () => {
    const { token } = await account.secret('callers/prod');
    expect(account.logs.join()).toContain('"event":"install"');
    expect(JSON.stringify([account.logs, stack.answers])).not.toMatch(
      new RegExp(`${token}|k8s-aws-v1`),
    );
  });

  test('`install` refuses a kubeconfig that reaches another cluster than the config means', async () => {
    await deploy({ prod: eks });
    const other = await startCluster();
    const refusal = await account.gatehouse(['install', '--kubeconfig', other.kubeconfig]);
    const installed = await installedConfigurations(other.client, 'platform');
    await other.stop();
    expect(refusal.stderr).toContain(
      `prod is the EKS cluster prod-eks at ${cluster.server}, and this kubeconfig reaches another at ${other.server}`,
    );
    expect(installed).toEqual([]);
    expect(await operate('install')).toMatchObject({ code: 0 });
  });
});
