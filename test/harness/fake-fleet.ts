import { CloudFormationClient } from '@aws-sdk/client-cloudformation';
import { CloudWatchLogsClient } from '@aws-sdk/client-cloudwatch-logs';
import { LambdaClient } from '@aws-sdk/client-lambda';
import { S3Client } from '@aws-sdk/client-s3';
import { STSClient } from '@aws-sdk/client-sts';
import { vi } from 'vitest';
import { CLUSTER_LABEL, ownerLabels, STACK_LABEL } from '../../infra/manifests/ownership.ts';
import { findDeployedStack } from '../../infra/operate/deployed-stack.ts';
import * as doctor from '../../infra/operate/doctor.ts';
import * as fleetCluster from '../../infra/operate/fleet-cluster.ts';
import * as kubeconfig from '../../infra/operate/kubeconfig.ts';
import { stackAddress } from '../../infra/operate/stack-address.ts';
import * as cdk from '../../infra/rollout/cdk.ts';
import { rollBack } from '../../infra/rollout/roll-back.ts';
import { rollOut } from '../../infra/rollout/roll-out.ts';
import { folderWith } from './files.ts';

export const ACCOUNT = '111122223333';
const KINDS = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'];
const failure = (name, message = name) => Object.assign(new Error(message), { name });

/** A cluster's two webhook configurations, by kind. */
export function webhooksTo(stack, cluster, code) {
  const labels = { ...ownerLabels('platform'), [CLUSTER_LABEL]: cluster, [STACK_LABEL]: stack };
  return Object.fromEntries(KINDS.map((kind) => [kind, { kind, metadata: { labels }, code }]));
}

/**
 * The stack `eu` with one function, and its clusters, in memory: for the turns of a rollout that the
 * rehearsal does not take. A release is its code's name. `broken` throws, and `off` has no webhooks.
 */
export function fakeFleet() {
  vi.useFakeTimers({ toFake: ['Date'] });
  const passTime = () => vi.setSystemTime(Date.now() + 1000);
  const logs = [];
  const world = {
    /** The config's. */
    clusters: [{ name: 'prod', stack: 'eu', context: 'prod' }],
    /** By context. */
    webhooks: {},
    down: [],
    objects: new Map(),
    account: ACCOUNT,
    /** What CloudFormation says next, before it is at rest. */
    statuses: [],
    otherResources: {},
    template: undefined,
    deployedAt: undefined,
    /** The code behind the alias. */
    running: undefined,
    lines: [],

    cdkDeploy(code, template = templateOf(code)) {
      if (world.statuses.length > 0) throw new Error('the stack is being updated');
      passTime();
      if (codeOf(template) === codeOf(world.template)) return;
      Object.assign(world, { template, running: codeOf(template), deployedAt: new Date() });
    },
    serveWrites() {
      passTime();
      const verdict = world.running === 'broken' ? 'error' : 'allow';
      const message = JSON.stringify({ event: 'review', function: 'tags', verdict, error: 'boom' });
      logs.push({ eventId: `${logs.length}`, timestamp: Date.now(), message });
      passTime();
    },
    rollOut(code, more) {
      vi.spyOn(cdk, 'stackIn').mockReturnValue({ template: templateOf(code), manifest: {} });
      return rollOut(address(), { ...options(), ...more });
    },
    rollBack: async (more) => rollBack(await world.find(), { ...options(), ...more }),
    find: () => findDeployedStack(address()),
  };

  const fleet = () => ({
    name: 'platform',
    stacks: { eu: { account: ACCOUNT }, us: {} },
    clusters: world.clusters,
  });
  const address = () => stackAddress(fleet(), 'eu');
  const options = () => ({
    ...{ fleet: fleet(), workDir: folderWith(), skip: [], forget: [], sources: {} },
    ...{ watchMs: 0, maxFailures: 0, maxDenialRise: 10, showFlips() {} },
    report: (line) => world.lines.push(line),
  });
  const codeOf = (template) => template?.Resources.Function.Properties.Code;

  function templateOf(code) {
    const clusters = world.clusters
      .filter(({ stack, standby }) => [stack, standby].includes('eu'))
      .map(({ name }) => ({ name, configurations: code === 'off' ? [] : KINDS }));
    const release = { formatVersion: 1, name: 'platform', stack: 'platform-eu', code, clusters };
    world.objects.set(`${code}.json`, JSON.stringify(release));
    const Resources = {
      ...world.otherResources,
      Function: { Type: 'AWS::Lambda::Function', Properties: { FunctionName: 'tags', Code: code } },
      Logs: { Type: 'AWS::Logs::LogGroup', Properties: { LogGroupName: 'tags' } },
    };
    return { Resources };
  }

  const answers = {
    GetCallerIdentity: () => ({ Account: world.account }),
    DescribeStacks() {
      if (!world.template) throw failure('ValidationError', 'the stack does not exist');
      const outputs = {
        GatehousePlatformEndpoint: 'https://eu.example.com',
        GatehousePlatformRelease: `s3://assets/${codeOf(world.template)}.json`,
      };
      const stack = {
        StackId: `arn:aws:cloudformation:eu-west-1:${ACCOUNT}:stack/platform-eu`,
        StackStatus: world.statuses.shift() ?? 'UPDATE_COMPLETE',
        LastUpdatedTime: world.deployedAt,
        Outputs: Object.entries(outputs).map(([OutputKey, OutputValue]) => ({
          OutputKey,
          OutputValue,
        })),
      };
      return { Stacks: [stack] };
    },
    GetTemplate: () => ({ TemplateBody: JSON.stringify(world.template) }),
    ListStackResources() {
      const PhysicalResourceId = `arn:function:tags:${versionOf(codeOf(world.template))}`;
      return {
        StackResourceSummaries: [{ ResourceType: 'AWS::Lambda::Version', PhysicalResourceId }],
      };
    },
    GetAlias({ FunctionName }) {
      if (FunctionName !== 'tags') throw failure('ResourceNotFoundException');
      return { FunctionVersion: versionOf(world.running) };
    },
    UpdateAlias({ FunctionVersion }) {
      world.running = versions[FunctionVersion];
    },
    GetObject({ Key }) {
      if (!world.objects.has(Key)) throw failure('NoSuchKey');
      return { Body: { transformToString: async () => world.objects.get(Key) } };
    },
    PutObject: ({ Key, Body }) => world.objects.set(Key, Body),
    FilterLogEvents({ startTime, endTime }) {
      if (endTime === undefined) world.serveWrites();
      const isAskedFor = ({ timestamp }) => timestamp >= startTime && !(timestamp > endTime);
      return { events: logs.filter(isAskedFor) };
    },
  };
  const versions = [];
  function versionOf(code) {
    if (!versions.includes(code)) versions.push(code);
    return `${versions.indexOf(code)}`;
  }
  for (const Client of [
    CloudFormationClient,
    CloudWatchLogsClient,
    LambdaClient,
    S3Client,
    STSClient,
  ]) {
    vi.spyOn(Client.prototype, 'send').mockImplementation(async (command) =>
      answers[command.constructor.name.replace(/Command$/, '')](command.input),
    );
  }

  vi.spyOn(cdk, 'deploy').mockImplementation(async (dir) =>
    world.cdkDeploy(undefined, cdk.stackIn(dir, 'platform-eu').template),
  );
  vi.spyOn(kubeconfig, 'openKubeconfig').mockImplementation(async ({ context }) => {
    if (world.down.includes(context)) throw new Error('no answer');
    return { client: { get: async ({ kind }) => world.webhooks[context]?.[kind] } };
  });
  vi.spyOn(fleetCluster, 'installFrom').mockImplementation(async ({ release }, { entry }) => {
    world.webhooks[entry.context] =
      release.code === 'off' ? {} : webhooksTo(release.stack, entry.name, release.code);
  });
  vi.spyOn(fleetCluster, 'uninstallFrom').mockImplementation(async (_, { entry }) => {
    world.webhooks[entry.context] = {};
  });
  vi.spyOn(fleetCluster, 'prepareIdleStack').mockResolvedValue();
  vi.spyOn(doctor, 'diagnose').mockResolvedValue({ faults: [], warnings: [] });
  return world;
}
