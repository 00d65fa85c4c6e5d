import { join } from 'node:path';
import { stringifyJson } from '../../../shared/json/codec.ts';
import type { KubernetesObject } from '../../../shared/kubernetes/resource.ts';
import { ADMISSION_CONFIG_FILE, writeAdmissionConfig } from '../../manifests/admission-config.ts';
import { identityOf } from '../../manifests/prerequisites.ts';
import { configurationsOf, newestToken } from '../../operate/deployed-cluster.ts';
import { toYaml } from '../../yaml/write.ts';
import {
  deployedClusterFrom,
  type OperatingOptions,
  operatingCommand,
  withStack,
} from '../operating.ts';
import { print, tell } from '../terminal.ts';

interface Options extends OperatingOptions {
  readonly admissionConfig?: string;
  readonly nodeDir: string;
  readonly tokenPlaceholder?: string;
}

/** Client-side apply copies the object into an annotation, and annotations may total 256 KiB. */
function outgrowsClientSideApply(object: KubernetesObject): boolean {
  // One KiB is left for the annotation's key, and for what kubectl adds to the copy.
  return Buffer.byteLength(stringifyJson(object)) > 255 * 1024;
}

export const manifests = withStack(
  operatingCommand(
    'manifests',
    "Print a cluster's prerequisites and webhook configurations, token included",
    [
      'manifests --cluster prod',
      "manifests --cluster prod --token-placeholder '__TOKEN__'",
      'manifests --cluster on-prem --admission-config ./for-the-control-plane',
    ],
  ),
)
  .option('--token-placeholder <text>', 'print this in place of the token, for a file in git')
  .option(
    '--admission-config <dir>',
    'write the files with which a self-managed API server authenticates, and print nothing',
  )
  .option(
    '--node-dir <dir>',
    'where the API server will find those files',
    '/etc/kubernetes/gatehouse',
  )
  .action(async (options: Options) => {
    const deployed = await deployedClusterFrom(options);
    const { name, auth, prerequisites, accounts } = deployed.cluster;
    const { admissionConfig, nodeDir } = options;
    if (!admissionConfig) {
      if (accounts.length > 0)
        tell(
          `warning: ${accounts.join(', ')} can read the cluster only after \`gatehouse install\` has stored a token`,
        );
      const objects = [...prerequisites, ...configurationsOf(deployed, options.tokenPlaceholder)];
      for (const object of objects.filter(outgrowsClientSideApply))
        tell(
          `warning: ${identityOf(object)} is too large for client-side apply; use \`kubectl apply --server-side\`, or your GitOps tool's server-side apply`,
        );
      return print(toYaml(objects).trimEnd());
    }
    if (auth === 'path')
      throw new Error(
        `${name} has its token in the URL; --admission-config is for auth: bearer or mtls`,
      );
    writeAdmissionConfig(admissionConfig, {
      host: deployed.host,
      nodeDir,
      token: newestToken(deployed),
    });
    const extra = auth === 'mtls' ? ', with client.crt and client.key,' : '';
    tell(`copy the files in ${admissionConfig}${extra} to ${nodeDir} on every control-plane node`);
    tell(
      `kube-apiserver needs --admission-control-config-file=${join(nodeDir, ADMISSION_CONFIG_FILE)}`,
    );
  });
