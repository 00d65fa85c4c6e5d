// `npm start`: sends three Pods through the local gateway to the functions of gatehouse.yaml.

import { describeError } from '../../shared/errors/describe.ts';
import { stringifyJson } from '../../shared/json/codec.ts';
import type { KubernetesObject } from '../../shared/kubernetes/resource.ts';
import type { AdmissionAnswer } from '../../shared/lambda/answer.ts';
import { reviewFor } from '../../shared/review/request-for.ts';
import { print, tell } from '../cli/terminal.ts';
import { DEFAULT_CONFIG_FILE } from '../config/config-file.ts';
import { chooseFunction } from '../config/deployment.ts';
import { loadDeployment } from '../config/load.ts';
import { withLocalStack } from '../local/temporary.ts';

const CALLS = [
  { webhook: 'pod-naming', pod: 'kuku-1' },
  { webhook: 'pod-naming', pod: 'web-1' },
  { webhook: 'default-labels', pod: 'kuku-1' },
];

function podNamed(name: string): KubernetesObject & { spec: object } {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name },
    spec: { containers: [{ name: 'app', image: 'nginx:1.29' }] },
  };
}

function describe({ response: { allowed, status, patch } }: AdmissionAnswer): string {
  if (!allowed) return `denied (${status?.code}): ${status?.message}`;
  return patch ? `allowed, with the patch ${Buffer.from(patch, 'base64')}` : 'allowed';
}

try {
  const deployment = loadDeployment(DEFAULT_CONFIG_FILE);
  await withLocalStack(deployment, { onLog() {} }, async (stack) => {
    print(
      `Built ${DEFAULT_CONFIG_FILE} into Lambda artifacts, behind a gateway on https://${stack.host}`,
    );
    for (const { webhook, pod } of CALLS) {
      const { name } = chooseFunction(deployment.functions, webhook);
      const { status, body } = await stack.post(name, stringifyJson(reviewFor(podNamed(pod))));
      if (status !== 200) throw new Error(`${name} answered HTTP ${status}: ${body}`);
      print(`\nCREATE Pod ${pod} → ${name}\n  ${describe(JSON.parse(body))}`);
    }
    print('\nNext: npx gatehouse --help');
  });
} catch (error) {
  tell(describeError(error));
  process.exitCode = 1;
}
