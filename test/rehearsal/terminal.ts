import { join } from 'node:path';
import { packagePath } from '../../infra/package-root.ts';
import { folderWith } from '../harness/files.ts';
import { run, gatehouse as runGatehouse } from '../harness/processes.ts';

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
export function openTerminal({ services, cluster, front, configFile }) {
  const dir = folderWith({ 'services.crt': services.ca });
  const env = {
    AWS_ENDPOINT_URL: services.url,
    AWS_ENDPOINT_URL_S3: services.url,
    AWS_CA_BUNDLE: join(dir, 'services.crt'),
    NODE_EXTRA_CA_CERTS: join(dir, 'services.crt'),
    KUBECONFIG: cluster.kubeconfig,
    CDK_HOME: join(dir, 'cdk-home'),
    REHEARSAL_FRONT_URL: front.url,
    NO_COLOR: '1',
  };
  const cdkFlags = [
    `--app=node --import tsx ${JSON.stringify(packagePath('test/rehearsal/bridged-app.ts'))}`,
    `--context=config=${configFile}`,
    `--output=${join(dir, 'cdk.out')}`,
    '--no-notices',
    '--no-ec2creds',
    '--yes',
  ];
  const transcript = [];
  const options = { cwd: packagePath('.'), env };

  const command = (shown, start) => async (line) => {
    say(`$ ${shown} ${line}`);
    const { stdout, stderr } = await start(line.split(' '));
    const output = (stderr + stdout).trim();
    transcript.push(output);
    if (output) say(output.replace(PROGRESS, '').replace(/^/gm, '  '));
    return output;
  };

  return {
    transcript,
    cdk: command('npx cdk', (args) =>
      run(packagePath('node_modules/.bin/cdk'), [...args, ...cdkFlags], options),
    ),
    gatehouse: command('npx gatehouse', (args) =>
      runGatehouse([...args, '--config', configFile], options),
    ),
    kubectl: command('kubectl', cluster.kubectl),
  };
}
