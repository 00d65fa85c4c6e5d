#!/usr/bin/env node
import { readdirSync } from 'node:fs';
import { parse } from 'node:path';
import { Command, CommanderError } from 'commander';
import { describeError } from '../../shared/errors/describe.ts';
import { tell } from './terminal.ts';

/** 1 is kept for findings, such as a denied manifest. */
const COULD_NOT_RUN = 2;

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
// The reader has gone, as with `| head`.
process.stdout.on('error', () => process.exit());

const program = new Command('gatehouse')
  .description('Kubernetes admission control that lives outside the cluster.')
  .showHelpAfterError('Add --help for the options and an example.')
  .exitOverride();

// `--config` is accepted before the command as well as after it.
const args = process.argv.slice(2);
const leading = args[0] === '--config' ? args.splice(0, 2) : [];
args.splice(1, 0, ...leading);

// Each file of commands/ exports the command of its name. Only the one that runs is loaded.
const files = readdirSync(new URL('commands', import.meta.url))
  .filter((file) => !file.endsWith('.d.ts'))
  .map((file) => parse(file));
const asked = files.filter(({ name }) => name === args[0]);
for (const { name, base } of asked.length > 0 ? asked : files) {
  const command: Command = (await import(`./commands/${base}`))[name];
  program.addCommand(command.copyInheritedSettings(program));
}

try {
  await program.parseAsync(args, { from: 'user' });
} catch (error) {
  const reported = error instanceof CommanderError;
  if (!reported) tell(describeError(error));
  process.exitCode = reported && error.exitCode === 0 ? 0 : COULD_NOT_RUN;
}
