import * as z from 'zod';
import { DEFAULT_TOKEN_CACHE_SECONDS } from '../../shared/callers/authenticate.ts';
import { isSameKind, kindOf } from '../../shared/kubernetes/resource.ts';
import { Pod, workloads } from '../../shared/kubernetes/resources.ts';
import { dnsLabel } from '../../shared/policy/param-schemas.ts';
import {
  exemption,
  functionName,
  functionSchema,
  help,
  mode,
  name,
  orEmpty,
  someText,
  text,
} from './function-schema.ts';

const RETENTION_DAYS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288,
  3653,
] as const;

/** Past an hour a longer trust saves only cents, while a leaked token lives on. */
const TOKEN_CACHE_RANGE = 'must be a whole number of seconds from 10 to 3600, such as 900';

const arn = z.string().startsWith('arn:');

const eksName = z.string().regex(/^[0-9A-Za-z][\w-]{0,99}$/, {
  error: ({ input }) =>
    String(input).startsWith('arn:')
      ? "must be a name, not an ARN; give the part after cluster/, and deploy in that cluster's account and region"
      : 'must be the name of an EKS cluster: up to 100 letters, digits, hyphens or underscores',
});

const workloadKind = z
  .strictObject({
    apiVersion: z
      .string()
      .regex(
        /^([a-z0-9][-a-z0-9.]*\/)?v[a-z0-9]+$/,
        'must be a group and a version, such as argoproj.io/v1alpha1',
      ),
    kind: z.string().regex(/^[A-Za-z][-A-Za-z0-9]*$/, 'must be a kind, such as Rollout'),
    plural: z
      .string()
      .regex(/^[a-z][-a-z0-9]*$/, 'must be a resource in lower case, such as rollouts'),
    template: z
      .string()
      .regex(
        /^[\w-]+(\.[\w-]+)*$/,
        'must be field names with dots between them, such as spec.template',
      )
      .describe("The path of what has a Pod's metadata and spec."),
  })
  .refine(
    (entry) => ![Pod, ...workloads].some((known) => isSameKind(known, kindOf(entry))),
    'is built in, and pod policies judge it already; remove it',
  );

const clusterSchema = z.strictObject({
  stack: text.optional().describe("An entry of `stacks`. Defaults to the deployment's own stack."),
  standby: text.optional().describe('Another stack, to which the cluster can be switched.'),
  context: text.optional().describe('The kubeconfig context with which commands reach it.'),
  params: z
    .record(z.string(), z.record(z.string(), z.unknown()))
    .optional()
    .describe("By entry of `functions`: laid over the entry's params, key by key."),
  modes: z.record(z.string(), mode).default({}).describe('Overrides the mode, by function.'),
  auth: z
    .enum(['path', 'bearer', 'mtls'])
    .default('path')
    .describe('How the API server proves who it is.'),
  commonName: text
    .optional()
    .describe("Of the mtls client certificate. Defaults to the cluster's name."),
  access: z
    .strictObject({
      eks: eksName
        .optional()
        .describe("The name of an EKS cluster in the stack's account and region."),
      server: z
        .url({ protocol: /^https$/ })
        .optional()
        .describe("The API server as functions reach it. Defaults to the kubeconfig's."),
    })
    .refine(({ eks, server }) => !(eks && server), 'takes eks or server, not both')
    .default({}),
  installOnDeploy: z
    .boolean()
    .default(false)
    .describe('Install on cdk deploy, and uninstall on cdk destroy.'),
});

/** What a stack may have of its own. */
const stackSettings = {
  throttle: z
    .strictObject({ ratePerSecond: z.number().positive(), burst: z.int().min(1) })
    .optional(),
  vpc: z.strictObject({ subnetIds: someText, securityGroupIds: someText }).optional(),
  domain: z
    .strictObject({
      name: z.hostname(),
      certificateArn: arn,
      truststoreFile: text.optional().describe('PEM of the CAs that sign mtls clients.'),
      ownershipCertificateArn: arn
        .optional()
        .describe('A public ACM certificate, for mtls with an imported or private one.'),
    })
    .refine(
      ({ ownershipCertificateArn, truststoreFile }) => truststoreFile || !ownershipCertificateArn,
      {
        path: ['ownershipCertificateArn'],
        error: 'applies only with a truststoreFile',
      },
    )
    .optional(),
  caBundleFile: text.optional().describe("PEM that replaces Amazon's roots in the caBundle."),
  alarmTopicArn: arn.optional().describe('An SNS topic that alarms notify.'),
};

const stackSchema = z.strictObject({
  account: z
    .string()
    .regex(/^\d{12}$/, 'must be an AWS account ID of 12 digits')
    .optional()
    .describe('Defaults to the account of the credentials.'),
  region: z
    .string()
    .regex(/^[a-z]+(-[a-z]+)+-\d+$/, 'must be a region, such as eu-west-1')
    .optional()
    .describe("Defaults to the shell's."),
  profile: text.optional().describe('The AWS profile with which commands reach the stack.'),
  role: arn.optional().describe('An IAM role that commands assume to reach the stack.'),
  ...stackSettings,
});

export const configSchema = z.strictObject({
  name: name(22).describe('Of the stack and the webhook configurations.'),
  help: help.optional().describe('Ends each denial: where to ask, or to get an exemption.'),
  functions: orEmpty(z.record(functionName, orEmpty(functionSchema))),
  clusters: z
    .record(name(40), orEmpty(clusterSchema))
    .refine((clusters) => Object.keys(clusters).length > 0, 'needs at least one cluster')
    .prefault({ default: {} }),
  stacks: orEmpty(z.record(name(22), orEmpty(stackSchema)))
    .prefault({})
    .describe("In the order of a rollout. The deployment's own stack goes last."),
  exemptNamespaces: z
    .array(dnsLabel)
    .default([])
    .describe('Never judged, like the system namespaces.'),
  exemptSystemNamespaces: z.boolean().default(true).describe('kube-system and kube-node-lease.'),
  exemptions: z.array(exemption).default([]).describe('From every function.'),
  workloadKinds: z
    .array(workloadKind)
    .refine(
      (kinds) =>
        new Set(kinds.map((one) => `${kindOf(one).group}/${one.kind}`)).size === kinds.length,
      'names a kind twice; keep one version of it, to which the API server converts the others',
    )
    .default([])
    .describe('Custom kinds that pod policies judge, as they do a Deployment.'),
  tokenCacheSeconds: z
    .int(TOKEN_CACHE_RANGE)
    .min(10, TOKEN_CACHE_RANGE)
    .max(3600, TOKEN_CACHE_RANGE)
    .default(DEFAULT_TOKEN_CACHE_SECONDS)
    .describe("How long a cluster's token is trusted without a read, and so outlives a rotation."),
  logRetentionDays: z.literal(RETENTION_DAYS).default(30),
  vendedAccessLog: z
    .boolean()
    .default(false)
    .describe('Put the access log under /aws/vendedlogs/. Changing it replaces the log group.'),
  ...stackSettings,
  terminationProtection: z.boolean().default(true),
});

export type ConfigInput = z.input<typeof configSchema>;
export type Config = z.output<typeof configSchema>;
export type ClusterConfig = z.output<typeof clusterSchema>;
export type StackConfig = z.output<typeof stackSchema>;
