import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { createAuthority, issueServerCertificate } from '../../../infra/gateway/certificates.ts';
import { functionOf } from '../../../infra/manifests/webhook-configuration.ts';
import { postJson } from '../../../infra/operate/post.ts';
import { packagePath } from '../../../infra/package-root.ts';
import { folderWith } from '../../harness/files.ts';
import { programPath } from '../../harness/parts.ts';
import { freePort } from '../../harness/ports.ts';
import { start, startTypeScript } from '../../harness/processes.ts';

const STARTER = packagePath('examples/production/gatehouse.yaml');
const HERE = 'test/bench/pod-creation';

/** Each has the `configurations` that put it in an API server's path, and the `server` behind them. */
export async function startContestants() {
  const gatehouse = await startGatehouse();
  const opa = await startOpa(gatehouse.configurations);
  return [{ name: 'No webhook', configurations: [] }, gatehouse, opa];
}

async function startGatehouse() {
  const server = startTypeScript(`${HERE}/serve-config.ts`, [STARTER, folderWith()]);
  await server.until(() => server.stdout.endsWith('\n'));
  return { name: 'Gatehouse', server, configurations: JSON.parse(server.stdout), isGateway: true };
}

async function startOpa(ours) {
  const authority = await createAuthority();
  const entries = Object.entries(parse(readFileSync(STARTER, 'utf8')).functions);
  const starter = Object.fromEntries(entries.map(([name, { params }]) => [name, params]));
  const { cert, key } = await issueServerCertificate(authority);
  const dir = folderWith({ cert, key, 'data.json': JSON.stringify({ starter }) });
  const host = `127.0.0.1:${await freePort()}`;
  const rego = ['admission', 'pod-security', 'defaults'].map((name) => `${HERE}/${name}.rego`);
  const server = start(programPath('opa'), [
    ...['run', '--server', '--skip-version-check', `--addr=${host}`],
    ...[`--tls-cert-file=${join(dir, 'cert')}`, `--tls-private-key-file=${join(dir, 'key')}`],
    ...[join(dir, 'data.json'), ...rego.map((file) => packagePath(file))],
  ]);
  await server.until(() =>
    postJson(`https://${host}`, '{}', { ca: authority.cert }).catch(() => {}),
  );

  // Our rules and selectors, but not our match conditions, whose cost is ours alone to bear.
  const forOpa = ({ matchConditions: _, ...webhook }) => ({
    ...webhook,
    clientConfig: {
      url: `https://${host}/v0/data/admission/${ruleFor(webhook)}`,
      caBundle: btoa(authority.cert),
    },
  });
  const configurations = ours.map((configuration) => ({
    ...configuration,
    webhooks: configuration.webhooks.filter(ruleFor).map(forOpa),
  }));
  return { name: 'OPA', server, configurations };
}

/** The rule of admission.rego that does the work of one of our webhooks, if that concerns Pods. */
function ruleFor(webhook) {
  if (functionOf(webhook) === 'pods-mutator') return 'mutate';
  if (functionOf(webhook) !== 'pods-validator') return undefined;
  return webhook.clientConfig.url.includes('.pod-security-restricted') ? 'restricted' : 'validate';
}
