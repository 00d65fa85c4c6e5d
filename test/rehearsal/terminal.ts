import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { packagePath } from '../../infra/package-root.ts';
import { folderWith } from '../harness/files.ts';
import { programPath } from '../harness/parts.ts';
import { start, startGatehouse } from '../harness/processes.ts';

/** The CDK CLI's lines about work under way, each of which a later line concludes. */
const PROGRESS = /^.*(_IN_PROGRESS +\||: start: |: success: Built ).*\n/gm;

export function say(text) {
  process.stdout.write(`${text}\n`);
}

/**
 * An operator's shell in this clone. Each command is printed as the README has it, without the
 * flags that aim it at the rehearsal, and resolves to what it wrote. None gives an exit code: the
 * CDK CLI has exited 0 on an emulator that created nothing.
 */
export function openTerminal({ services, kubeconfig, fronts, configFile, awsConfig = '' }) {
  const dir = folderWith({ 'services.crt': services.ca, 'aws-config': awsConfig });
  const frontUrls = Object.entries(fronts).map(([stack, { url }]) => [stack, url]);
  const env = {
    AWS_ENDPOINT_URL: services.url,
    AWS_ENDPOINT_URL_S3: services.url,
    AWS_CA_BUNDLE: join(dir, 'services.crt'),
    NODE_EXTRA_CA_CERTS: join(dir, 'services.crt'),
    AWS_CONFIG_FILE: join(dir, 'aws-config'),
    KUBECONFIG: kubeconfig,
    CDK_HOME: join(dir, 'cdk-home'),
    REHEARSAL_FRONT_URLS: JSON.stringify(Object.fromEntries(frontUrls)),
    NO_COLOR: '1',
  };
  const app = `--app=node --import tsx ${JSON.stringify(packagePath('test/rehearsal/bridged-app.ts'))}`;
  const cdkFlags = [
    app,
    `--context=config=${configFile}`,
    `--output=${join(dir, 'cdk.out')}`,
    '--no-notices',
    '--no-ec2creds',
    '--yes',
  ];
  const transcript = [];
  const last = {};
  const options = { cwd: packagePath('.'), env };

  const command = (shown, begin) => {
    /** With `interruptAt`, the command is killed once it has written that. */
    return async (line, { interruptAt } = {}) => {
      say(`$ ${shown} ${line}`);
      const running = begin(line.split(' '));
      if (interruptAt) {
        await running.until(() => running.stdout.includes(interruptAt));
        running.stop();
      }
      const { code, stdout, stderr } = await running.done;
      const output = (stderr + stdout).trim();
      transcript.push(output);
      last.code = code;
      if (output) say(output.replace(PROGRESS, '').replace(/^/gm, '  '));
      return output;
    };
  };

  return {
    transcript,
    /** The exit code of the last command, for where that is itself a promise. */
    last,
    cdk: command('npx cdk', (args) =>
      start(packagePath('node_modules/.bin/cdk'), [...args, ...cdkFlags], options),
    ),
    gatehouse: command('npx gatehouse', (args) =>
      startGatehouse(
        [...args, '--config', configFile, ...(args[0] === 'rollout' ? [app] : [])],
        options,
      ),
    ),
    kubectl: command('kubectl', (args) =>
      start(programPath('kubectl'), [`--cache-dir=${join(dir, 'kubectl')}`, ...args], options),
    ),
    editConfig(description, edit) {
      say(`# In gatehouse.yaml, ${description}.`);
      const config = parse(readFileSync(configFile, 'utf8'));
      edit(config);
      writeFileSync(configFile, stringify(config));
    },
  };
}
