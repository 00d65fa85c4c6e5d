import type { Command } from 'commander';
import { isRecord } from '../../shared/json/values.ts';
import { readConfigFile } from '../config/load.ts';
import type { Installation } from '../operate/apply.ts';
import { type DeployedCluster, deployedClusterIn } from '../operate/deployed-cluster.ts';
import { findDeployedStack } from '../operate/deployed-stack.ts';
import type { Kubeconfig, KubeconfigOptions } from '../operate/kubeconfig.ts';
import { InputError } from '../problems.ts';
import { readText } from '../yaml/read.ts';
import { type ConfigOption, command, withKubeconfig } from './options.ts';
import { print } from './terminal.ts';

export interface OperatingOptions extends ConfigOption, KubeconfigOptions {
  readonly name?: string;
  readonly cluster?: string;
  readonly stack?: string;
  readonly clientCert?: string;
  readonly clientKey?: string;
}

const MAX_PEM_BYTES = 1_000_000;

/** A command on a deployment that exists already. */
export function operatingCommand(...description: Parameters<typeof command>): Command {
  return command(...description)
    .option('--name <name>', "the deployment's name, in place of reading the config")
    .option('--cluster <name>', 'an entry of `clusters`');
}

export function withStack(base: Command): Command {
  return base.option('--stack <name>', "the CloudFormation stack (default: the deployment's name)");
}

export function withCluster(base: Command): Command {
  return withKubeconfig(base, 'how to reach the cluster (default: as kubectl does)');
}

export function withClientCertificate(base: Command): Command {
  return base
    .option('--client-cert <file>', "under mutual TLS, the cluster's certificate, to probe with")
    .option('--client-key <file>', 'its key');
}

/** Only the name is read, so that a broken policy or config cannot stand in the way of a repair. */
export function deploymentName({ name, config }: OperatingOptions): string {
  if (name) return name;
  const { value } = readConfigFile(config);
  if (isRecord(value) && typeof value.name === 'string') return value.name;
  throw new InputError([{ file: config, message: 'has no name; add one, or pass --name' }]);
}

export async function deployedClusterFrom(options: OperatingOptions): Promise<DeployedCluster> {
  const { stack, cluster, clientCert, clientKey } = options;
  const deployed = await deployedClusterIn(
    await findDeployedStack(deploymentName(options), stack),
    cluster,
  );
  if (!clientCert || !clientKey) return deployed;
  return {
    ...deployed,
    clientCertificate: {
      cert: readText(clientCert, MAX_PEM_BYTES),
      key: readText(clientKey, MAX_PEM_BYTES),
    },
  };
}

export function installationIn({ client }: Kubeconfig, options: OperatingOptions): Installation {
  return { client, deployment: deploymentName(options), report: print };
}
