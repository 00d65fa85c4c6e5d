import { App, Stack } from 'aws-cdk-lib';
import { readAssembly } from '../../harness/assembly.ts';
import { folderWith } from '../../harness/files.ts';

/** An app of a user's own, with an empty stack named `platform`. */
export function ownApp(context = {}, stackProps = {}) {
  const app = new App({ outdir: folderWith(), context });
  const stack = new Stack(app, 'platform', stackProps);
  return { app, stack, synth: () => readAssembly(app.synth().directory) };
}

export function warningsIn(app) {
  const { messages } = app.synth().getStackByName('platform');
  return messages.filter(({ level }) => level === 'warning').map(({ entry }) => entry.data);
}

export function lambdaIn(assembly, name) {
  return assembly
    .resources('AWS::Lambda::Function')
    .find(({ FunctionName }) => FunctionName === `platform-${name}`);
}

export function statementsOf(assembly, roleReference) {
  const { id } = assembly.referredTo('AWS::IAM::Role', roleReference);
  return assembly.resources('AWS::IAM::Policy').find(({ Roles }) => Roles[0].Ref === id)
    .PolicyDocument.Statement;
}
