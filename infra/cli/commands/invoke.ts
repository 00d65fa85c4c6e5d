import { stringifyJson } from '../../../shared/json/codec.ts';
import { isRecord } from '../../../shared/json/values.ts';
import { type KubernetesObject, kindOf } from '../../../shared/kubernetes/resource.ts';
import { encodeAnswer } from '../../../shared/lambda/answer.ts';
import { MAX_REVIEW_BYTES } from '../../../shared/review/request.ts';
import { reviewOf } from '../../../shared/review/request-for.ts';
import { cannotBeServed } from '../../../shared/simulator/kinds.ts';
import { invocationOf } from '../../check/invocation.ts';
import { isHelmsPreamble } from '../../check/manifests.ts';
import { simulatorOf } from '../../check/simulator.ts';
import { chooseFunction, policiesOf } from '../../config/deployment.ts';
import { judgedCluster } from '../../config/fleet.ts';
import { lambdasOf } from '../../config/lambdas.ts';
import { isFromFolder } from '../../config/plan-folder.ts';
import { accountsThrough } from '../../local/accounts.ts';
import { withLocalStack } from '../../local/temporary.ts';
import { type KubeconfigOptions, openKubeconfig } from '../../operate/kubeconfig.ts';
import { InputError, STANDARD_INPUT } from '../../problems.ts';
import { readAsKubectl } from '../../yaml/kubectl.ts';
import { itemsOf } from '../../yaml/lists.ts';
import { readStream, readText } from '../../yaml/read.ts';
import { unlessStopped } from '../ending.ts';
import {
  type ConfigOption,
  command,
  deploymentFrom,
  inContextOf,
  withKubeconfig,
} from '../options.ts';
import { policyWatchdog } from '../stall-guard.ts';
import { print, tell } from '../terminal.ts';

interface Options extends ConfigOption, KubeconfigOptions {
  readonly cluster?: string;
}

export const invoke = withKubeconfig(
  command('invoke', "Print one function's answer to a review or a manifest", [
    'invoke pod-naming examples/pods/web-1.yaml',
  ]),
  'the cluster that the function reads, if it reads one',
)
  .argument(
    '<function>',
    "its name in the config, or a bundle's <bundle>-validator or <bundle>-mutator",
  )
  .argument(
    '<file>',
    'an AdmissionReview, or a manifest to send as a CREATE; YAML or JSON, or - for standard input',
  )
  .option(
    '--cluster <name>',
    'the entry of `clusters` to call as (default: that of --context, or the first)',
  )
  .action(async (name: string, path: string, options: Options) => {
    const deployment = await deploymentFrom(options);
    const callable = [
      ...policiesOf(deployment)
        .filter((planned) => !isFromFolder(planned))
        .map((planned) => ({ name: planned.name, policies: [planned] })),
      ...lambdasOf(deployment).filter(({ bundle }) => bundle),
    ];
    const { policies } = chooseFunction(callable, name, 'validator or mutator');
    const cluster = judgedCluster(deployment.clusters, options);
    const file = path === '-' ? STANDARD_INPUT : path;
    const text =
      path === '-'
        ? await readStream(process.stdin, MAX_REVIEW_BYTES)
        : readText(file, MAX_REVIEW_BYTES);
    const input = objectIn(text, file);
    const kubeconfig =
      options.kubeconfig || options.context
        ? await openKubeconfig(inContextOf(cluster, options))
        : undefined;

    async function send(review: object, called?: readonly string[]) {
      const { status, body } = await unlessStopped(() =>
        withLocalStack(
          { ...deployment, functions: policies },
          { accountFor: accountsThrough(kubeconfig), onLog: (_, line) => tell(line) },
          (stack) => stack.post(name, stringifyJson(review), cluster.name, called),
        ),
      );
      const answer: { message?: string } = JSON.parse(body);
      if (status !== 200)
        throw new InputError([{ file, message: `HTTP ${status}: ${answer.message}` }]);
      return answer;
    }

    async function create(object: KubernetesObject) {
      const names = policies.map((planned) => planned.name);
      // A validator of images is sent them as the mutator that pins them leaves them.
      const readers = policies
        .map(({ bound }) => bound.declaration)
        .filter((one) => one.readsRegistries);
      const allowed = {
        registries: readers.length > 0,
        aws: readers.some(({ aws }) => aws?.length),
      };
      const simulator = {
        ...simulatorOf(deployment, cluster, allowed),
        watchdog: policyWatchdog(),
      };
      const { request, called, notes } = await invocationOf(object, names, simulator, kubeconfig);
      for (const note of notes) tell(note);
      const review = reviewOf(request);
      return called.length > 0
        ? send(review, called)
        : encodeAnswer(review, { decisions: [], patch: [] });
    }

    const answer = await (input.kind === 'AdmissionReview' ? send(input) : create(input));
    print(JSON.stringify(answer, null, 2));
  });

function objectIn(text: string, file: string): KubernetesObject {
  const documents = [...readAsKubectl(text)].flatMap((document) => {
    if ('message' in document) throw new InputError([{ ...document, file }]);
    if (!isHelmsPreamble(document.value)) return itemsOf({ value: document.value, path: [] });
    tell(`${file}: passed over helm's Pulled: and Digest: lines`);
    return [];
  });
  const value = documents[0]?.value;
  if (documents.length !== 1) {
    throw new InputError([
      { file, message: `holds ${documents.length} documents; invoke takes one` },
    ]);
  }
  if (!isRecord(value) || typeof value.apiVersion !== 'string' || typeof value.kind !== 'string') {
    throw new InputError([{ file, message: 'needs an apiVersion and a kind' }]);
  }
  const { apiVersion, kind, metadata } = value;
  // No webhook would be called, and the answer would read as an admission.
  if (cannotBeServed(kindOf({ apiVersion, kind }))) {
    const message = `there is no kind ${kind} in ${apiVersion}; check the spelling and case of both`;
    throw new InputError([{ file, message }]);
  }
  return { ...value, apiVersion, kind, metadata: isRecord(metadata) ? metadata : {} };
}
