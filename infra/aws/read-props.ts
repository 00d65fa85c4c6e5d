import { Annotations, Stack, Token, TokenComparison } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { isRecord } from '../../shared/json/values.ts';
import type { BuiltFunction } from '../artifacts/build.ts';
import type { Deployment } from '../config/deployment.ts';
import { planDeployment } from '../config/load.ts';
import type { Config } from '../config/schema.ts';
import { inStack, stackKeysOf } from '../config/stacks.ts';
import { InputError } from '../problems.ts';
import { describeMistake, type Mistake, recordIn } from '../yaml/mistakes.ts';
import { eksKeyOf } from './eks-keys.ts';
import type { ClusterAccessProps, ClusterProps, FunctionProps } from './entry-props.ts';
import { mistakesOfEnvironment } from './environment.ts';
import { createNetwork, mistakesOfNetwork, type Network } from './network.ts';
import type { DomainProps, GatehouseConfigProps, GatehouseProps } from './props.ts';
import { SIZE_KEYS, withStandIns } from './tokens.ts';

export type EksCluster = Exclude<ClusterAccessProps['eks'], string | undefined>;

/** The construct's props, checked. */
export interface Plan {
  /** Holds no token. Artifacts and manifests are made from it. */
  readonly baked: Deployment;
  /** The same with the tokens put back. The template is made from it. */
  readonly deployment: Deployment;
  readonly entries: NonNullable<GatehouseConfigProps['functions']>;
  /** Those that were given as constructs, by their key under `clusters`. */
  readonly eksClusters: ReadonlyMap<string, EksCluster>;
  readonly network?: Network;
  readonly alarmTopic?: GatehouseConfigProps['alarmTopic'];
}

/** Throws an `InputError` that lists every mistake. */
export function readProps(scope: Construct, props: GatehouseProps): Plan {
  if ('deployment' in props) {
    const { deployment: whole, stack, ...others } = props;
    const deployment = partFor(stack, whole);
    for (const key of Object.keys(others)) {
      Annotations.of(scope).addWarningV2(
        'gatehouse:ignored-prop',
        `${key} is ignored beside deployment; put it in the config file, or pass the whole config as props`,
      );
    }
    return { baked: deployment, deployment, entries: {}, eksClusters: new Map() };
  }
  const eksClusters = eksClustersIn(props);
  const network = createNetwork(scope, props, [...eksClusters.values()]);
  const config = configOf(props, network);
  const { plannable, mistakes } = withStandIns(config);
  const entries = props.functions ?? {};
  const baked = plan(plannable, props.baseDir ?? process.cwd(), [
    ...mistakes,
    ...mistakesOfAlternatives(props),
    ...mistakesOfNetwork(props),
    ...mistakesOfEksClusters(Stack.of(scope), eksClusters),
    ...Object.entries(entries).flatMap(([name, entry]) =>
      mistakesOfEnvironment(name, entry?.environment),
    ),
  ]);
  const deployment = withTokens(baked, config, (name) =>
    eksKeyOf(scope, props.clusters?.[name]?.access),
  );
  return {
    baked: partFor(props.stack, baked, props.stack),
    deployment: partFor(props.stack, deployment, props.stack),
    entries,
    eksClusters,
    network,
    alarmTopic: props.alarmTopic,
  };
}

function partFor(stack: string | undefined, deployment: Deployment, home?: string): Deployment {
  const keys = stackKeysOf(deployment.config, deployment.clusters);
  const key = stack ?? (keys.length === 1 ? keys[0] : undefined);
  if (key !== undefined && keys.includes(key)) return inStack(key, deployment, home);
  const message = `stack: must say which of the config's stacks this is: ${keys.join(', ')}`;
  throw new InputError([{ message }]);
}

/** Puts an entry's sizes that are tokens on the Lambda that is the entry's own. */
export function withTokenSizes(built: BuiltFunction, { entries }: Plan): BuiltFunction {
  const own = built.holds.find(({ name }) => name === built.name);
  const entry = own && entries[own.entry];
  const sizes = SIZE_KEYS.filter((key) => Token.isUnresolved(entry?.[key]));
  return { ...built, ...Object.fromEntries(sizes.map((key) => [key, entry?.[key]])) };
}

function eksClustersIn(props: GatehouseConfigProps): Map<string, EksCluster> {
  return new Map(
    Object.entries(props.clusters ?? {}).flatMap(([name, cluster]) => {
      const eks = cluster?.access?.eks;
      const isHere = !props.stack || props.stack === (cluster?.stack ?? props.name);
      return isHere && Construct.isConstruct(eks) ? [[name, eks] as const] : [];
    }),
  );
}

/** The props in the shape of `gatehouse.yaml`: each construct gives way to its name, ARN or IDs. */
function configOf(props: GatehouseConfigProps, network?: Network): Record<string, unknown> {
  const { baseDir, stack, alarmTopic, vpcSubnets, securityGroups, ...config } = props;
  return {
    ...config,
    functions: mapEntries(props.functions, ({ environment, ...entry }: FunctionProps) => entry),
    clusters: mapEntries(props.clusters, clusterConfigOf),
    vpc: network?.ids ?? props.vpc,
    domain: isRecord(props.domain) ? domainConfigOf(props.domain) : props.domain,
    alarmTopicArn: alarmTopic?.topicArn ?? props.alarmTopicArn,
  };
}

/** What is not a map is left as it is, for the schema to report. */
function mapEntries<T>(
  entries: Readonly<Record<string, T | null | undefined>> | null | undefined,
  convert: (entry: T) => unknown,
): unknown {
  if (!isRecord(entries)) return entries;
  return Object.fromEntries(
    Object.entries(entries).map(([name, entry]) => [
      name,
      isRecord(entry) ? convert(entry) : entry,
    ]),
  );
}

function clusterConfigOf(cluster: ClusterProps): ClusterProps {
  const given = cluster.access;
  if (!given?.eks) return cluster;
  const { eks, eksKey, ...access } = given;
  return {
    ...cluster,
    access: { ...access, eks: Construct.isConstruct(eks) ? eks.clusterName : eks },
  };
}

function domainConfigOf({ certificate, ownershipCertificate, ...domain }: DomainProps) {
  return {
    ...domain,
    certificateArn: certificate?.certificateArn ?? domain.certificateArn,
    ownershipCertificateArn: ownershipCertificate?.certificateArn ?? domain.ownershipCertificateArn,
  };
}

function mistakesOfAlternatives(props: GatehouseConfigProps): Mistake[] {
  const pairs = [
    { holder: props, base: [], key: 'alarmTopic' },
    { holder: props.domain, base: ['domain'], key: 'certificate' },
    { holder: props.domain, base: ['domain'], key: 'ownershipCertificate' },
  ];
  return pairs
    .filter(({ holder, key }) => recordIn(holder)[key] && recordIn(holder)[`${key}Arn`])
    .map(({ base, key }) => ({ path: [...base, key], message: `give it or ${key}Arn, not both` }));
}

function mistakesOfEksClusters(stack: Stack, clusters: Plan['eksClusters']): Mistake[] {
  return [...clusters].flatMap(([name, { env }]) =>
    (['account', 'region'] as const)
      .filter((key) => Token.compareStrings(env[key], stack[key]) === TokenComparison.DIFFERENT)
      .map((key) => ({
        path: ['clusters', name, 'access', 'eks'],
        message: `is in the ${key} ${env[key]}, and this stack in ${stack[key]}; deploy Gatehouse beside the cluster`,
      })),
  );
}

function plan(config: unknown, baseDir: string, mistakes: readonly Mistake[]): Deployment {
  const problems = mistakes.map((mistake) => ({ message: describeMistake(mistake) }));
  try {
    const deployment = planDeployment(config, { baseDir });
    if (problems.length === 0) return deployment;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // The schema also finds fault with the text of a refused token, which would only confuse.
    const reported = mistakes.map(({ path }) => describeMistake({ path, message: '' }));
    problems.push(
      ...error.problems.filter(({ message }) => !reported.some((at) => message.startsWith(at))),
    );
  }
  throw new InputError(problems);
}

/** `config` has passed the schema with stand-ins, so the keys that are read here have its types. */
function withTokens(
  baked: Deployment,
  config: Partial<Config>,
  eksKeyFor: (cluster: string) => string | undefined,
): Deployment {
  const { logRetentionDays = baked.config.logRetentionDays } = config;
  const { throttle, vpc, domain, alarmTopicArn } = config;
  return {
    ...baked,
    config: { ...baked.config, logRetentionDays, throttle, vpc, domain, alarmTopicArn },
    clusters: baked.clusters.map((cluster) => ({
      ...cluster,
      eksKey: eksKeyFor(cluster.name),
      access: { ...cluster.access, ...config.clusters?.[cluster.name]?.access },
    })),
  };
}
