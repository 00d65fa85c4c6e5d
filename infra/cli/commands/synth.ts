import { existsSync, readFileSync } from 'node:fs';
import { App } from 'aws-cdk-lib';
import { createStacks } from '../../aws/stack.ts';
import { lockFolder } from '../../local/lock.ts';
import { decodeText } from '../../yaml/read.ts';
import { type ConfigOption, command } from '../options.ts';
import { guardAgainstStalls } from '../stall-guard.ts';
import { tell } from '../terminal.ts';

export const synth = command('synth', 'Write the cloud assembly, offline. cdk.json runs this', [
  'synth --config staging.yaml',
]).action(({ config }: ConfigOption) => {
  const outdirFromCdk = process.env.CDK_OUTDIR;
  // The CDK CLI holds a lock of its own.
  if (!outdirFromCdk) lockFolder('cdk.out');
  guardAgainstStalls();
  const app = new App({
    outdir: outdirFromCdk ?? 'cdk.out',
    autoSynth: false,
    context: outdirFromCdk ? undefined : contextOfProject(),
  });
  const fromContext: string | undefined = app.node.tryGetContext('config');
  const stacks = createStacks(app, fromContext ?? config);
  const assembly = app.synth();
  // The CDK CLI reports these itself.
  if (outdirFromCdk) return;
  const written = stacks.map(({ stackName }) => assembly.getStackByName(stackName));
  const messages = written.flatMap((stack) => stack.messages);
  for (const line of new Set(messages.map(({ level, entry }) => `${level}: ${entry.data}`)))
    tell(line);
  for (const { templateFullPath } of written) tell(`wrote ${templateFullPath}`);
});

/** The feature flags that the CDK CLI would pass, so that both write the same template. */
function contextOfProject(): Record<string, unknown> | undefined {
  if (!existsSync('cdk.json')) return undefined;
  try {
    const { context = {} } = JSON.parse(decodeText(readFileSync('cdk.json')));
    // Without the CDK CLI, it is `--config` that names the file.
    return { ...context, config: undefined };
  } catch (cause) {
    throw new Error('cdk.json cannot be read', { cause });
  }
}
