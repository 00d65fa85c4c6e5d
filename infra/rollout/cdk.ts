import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Snapshot, Template } from '../operate/release-history.ts';
import type { StackAddress } from '../operate/stack-address.ts';

interface Manifest {
  readonly version: string;
  readonly artifacts?: Record<
    string,
    { readonly type: string; readonly properties?: Record<string, unknown> }
  >;
}

/** Runs the project's CDK app once, so that every stack of a rollout gets the same release. */
export function synthesize(dir: string, { config, app }: { config: string; app?: string }) {
  const flags = ['--quiet', `--output=${dir}`, `--context=config=${config}`];
  return runCdk(['synth', ...flags, ...(app ? [`--app=${app}`] : [])], process.env);
}

export async function deploy(dir: string, { stackName, aws }: StackAddress): Promise<void> {
  // Nobody may be there to ask, and the rollout has already said what changes.
  const flags = ['--exclusively', '--require-approval=never', '--progress=events'];
  const session = typeof aws.credentials === 'function' ? await aws.credentials() : undefined;
  const profile = !session && aws.profile ? [`--profile=${aws.profile}`] : [];
  await runCdk(['deploy', stackName, `--app=${dir}`, ...flags, ...profile], {
    ...process.env,
    AWS_REGION: aws.region,
    ...(session && {
      AWS_PROFILE: undefined,
      AWS_DEFAULT_PROFILE: undefined,
      AWS_ACCESS_KEY_ID: session.accessKeyId,
      AWS_SECRET_ACCESS_KEY: session.secretAccessKey,
      AWS_SESSION_TOKEN: session.sessionToken,
    }),
  });
}

async function runCdk(args: readonly string[], env: NodeJS.ProcessEnv): Promise<void> {
  const cdk = createRequire(import.meta.url).resolve('aws-cdk/bin/cdk');
  // All that it says is progress.
  const child = spawn(process.execPath, [cdk, ...args, '--no-notices'], {
    env,
    stdio: ['ignore', 2, 2],
  });
  const [code] = await once(child, 'close');
  if (code !== 0) throw new Error(`cdk ${args[0]} failed; its own words are above`);
}

const TEMPLATE_FILE = 'template.json';

/** One stack of a cloud assembly, with a manifest that deploys it alone once its assets are published. */
export function stackIn(dir: string, stackName: string): Pick<Snapshot, 'template' | 'manifest'> {
  const read = (file: string) => JSON.parse(readFileSync(join(dir, file), 'utf8'));
  const { version, artifacts }: Manifest = read('manifest.json');
  const artifact = artifacts?.[stackName];
  if (!artifact) throw new Error(`the app of cdk.json makes no stack ${stackName}`);
  const { templateFile, stackTemplateAssetObjectUrl, additionalDependencies, ...properties } =
    artifact.properties ?? {};
  const alone = {
    ...artifact,
    properties: { ...properties, templateFile: TEMPLATE_FILE },
    dependencies: undefined,
    metadata: undefined,
    additionalMetadataFile: undefined,
  };
  const template: Template = read(String(templateFile));
  return { template, manifest: { version, artifacts: { [stackName]: alone } } };
}

/** Writes a cloud assembly that `cdk deploy --app` takes. Its assets are in the bucket already. */
export function writeAssembly(dir: string, { template, manifest }: Snapshot): string {
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, TEMPLATE_FILE), JSON.stringify(template));
  writeFileSync(join(dir, 'manifest.json'), JSON.stringify(manifest));
  return dir;
}
