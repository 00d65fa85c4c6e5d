import { readdirSync, readFileSync } from 'node:fs';
import { parse } from 'node:path';
import { Command, CommanderError } from 'commander';
import { describeError } from '../../shared/errors/describe.ts';
import { packagePath } from '../package-root.ts';
import { end, takeOverProcess } from './ending.ts';
import { COULD_NOT_RUN } from './relaunch.ts';
import { output, tell } from './terminal.ts';

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
takeOverProcess();

const program = new Command('gatehouse')
  .description('Kubernetes admission control that lives outside the cluster.')
  .version(JSON.parse(readFileSync(packagePath('package.json'), 'utf8')).version)
  .showHelpAfterError('Add --help for the options and an example.')
  .configureOutput({ writeOut: (text) => output.write(text) })
  // Otherwise `check --namespace -V` would print the version and exit 0.
  .enablePositionalOptions()
  .exitOverride();

// `--config` is accepted before the command as well as after it.
const args = process.argv.slice(2);
const leading = args.splice(
  0,
  args[0] === '--config' ? 2 : Number(/^--config=/.test(`${args[0]}`)),
);
args.splice(1, 0, ...leading);

/** Each file of commands/ exports the command of its name. Only the one that runs is loaded. */
async function addCommands(): Promise<void> {
  if (args[0] === '--version' || args[0] === '-V') return;
  const files = readdirSync(packagePath('infra/cli/commands')).map((file) => parse(file));
  const asked = files.filter(({ name }) => name === args[0]);
  for (const { name, base } of asked.length > 0 ? asked : files) {
    const command: Command = (await import(`./commands/${base}`))[name];
    program.addCommand(command.copyInheritedSettings(program));
  }
}

try {
  await addCommands();
  await program.parseAsync(args, { from: 'user' });
  await end(Number(process.exitCode ?? 0));
} catch (error) {
  const reported = error instanceof CommanderError;
  // A failed write has been told of already.
  if (!reported && error !== output.errored) tell(describeError(error));
  await end(reported && error.exitCode === 0 ? 0 : COULD_NOT_RUN);
}
