// Gatekeeper's templates in one function, beside an OPA server with their Rego.
// GATEKEEPER_POLICIES names the folder of templates and constraints. It fails on a wrong answer.
import { join } from 'node:path';
import { onTestFinished, test } from 'vitest';
import { buildDeployment } from '../../infra/artifacts/build.ts';
import { loadDeployment } from '../../infra/config/load.ts';
import { createAuthority, issueServerCertificate } from '../../infra/gateway/certificates.ts';
import { localFunction } from '../../infra/local/environment.ts';
import { startSecretStore } from '../../infra/local/secret-store.ts';
import { newToken } from '../../infra/operate/tokens.ts';
import { packagePath } from '../../infra/package-root.ts';
import { toYaml } from '../../infra/yaml/write.ts';
import { configFile, folderWith } from '../harness/files.ts';
import { programPath } from '../harness/parts.ts';
import { bundleOf, documentsOf, policiesIn, withRegoAlone } from './gatekeeper/policies.ts';
import { REVIEWS } from './kyverno/reviews.ts';
import { launch } from './peers/server-process.ts';
import { markdownTable, median, rounded } from './statistics.ts';

const WARM_UP_REVIEWS = 2000;
const REVIEWS_IN_A_TURN = 400;
const ROUNDS = 5;

const folder = process.env.GATEKEEPER_POLICIES;

async function contestantsFor(policies) {
  const authority = await createAuthority();
  const { cert, key } = await issueServerCertificate(authority);
  const token = newToken();
  const store = await startSecretStore(async () => ({ token }));
  onTestFinished(() => store.close());
  const ours = (held) => {
    const files = { 'policies.yaml': toYaml(documentsOf(held)) };
    const config = configFile({ functions: { folder: { use: './policies.yaml' } } }, files);
    const [built] = buildDeployment(loadDeployment(config), folderWith());
    const { dir, env } = localFunction(built, store.url);
    return (_, port) => ({
      command: [process.execPath, packagePath('test/bench/peers/servers/front.cjs')],
      env: { ...env, ARTIFACT: join(dir, 'index.mjs'), CERT: cert, KEY: key, PORT: port },
      path: `/${built.name}/default/${token}`,
    });
  };
  const [tls, bundle] = [folderWith({ cert, key }), folderWith(bundleOf(policies))];
  const contestants = {
    OPA: (_, port) => ({
      command: [
        ...[programPath('opa'), 'run', '--server', '--skip-version-check'],
        ...[`--tls-cert-file=${join(tls, 'cert')}`, `--tls-private-key-file=${join(tls, 'key')}`],
        ...[`--addr=127.0.0.1:${port}`, '--bundle', bundle],
      ],
      path: '/v0/data/admission/validate',
      env: {},
    }),
    'Their Rego': ours(policies.map(withRegoAlone)),
    'As written': ours(policies),
  };
  return { contestants, ca: authority.cert };
}

/** The first answer is OPA's, and every later one must have its verdict. */
function callOf({ name, review }) {
  const call = { name, body: Buffer.from(JSON.stringify(review)), check };
  function check(text) {
    const { allowed } = JSON.parse(text).response;
    call.allowed ??= allowed;
    if (allowed !== call.allowed || text.includes('could not')) throw new Error(text);
  }
  return call;
}

async function cpuMsOf(server, call, times) {
  const before = server.cpuMs();
  for (let sent = 0; sent < times; sent++) await server.send(call);
  return (server.cpuMs() - before) / times;
}

test.runIf(folder)('the templates of a folder, beside an OPA server', async () => {
  const policies = policiesIn(folder);
  const { contestants, ca } = await contestantsFor(policies);
  const calls = REVIEWS.map(callOf);
  const servers = [];
  for (const contestant of Object.values(contestants)) {
    const server = await launch(contestant, calls[0], ca);
    onTestFinished(server.stop);
    servers.push(server);
  }
  for (const server of servers)
    for (const call of calls) await cpuMsOf(server, call, WARM_UP_REVIEWS);
  const rows = [];
  for (const call of calls) {
    const turns = servers.map(() => []);
    for (let round = 0; round < ROUNDS; round++) {
      for (const [side, server] of servers.entries()) {
        turns[side].push(await cpuMsOf(server, call, REVIEWS_IN_A_TURN));
      }
    }
    const cpu = turns.map(median);
    const label = `CPU for ${call.name} (${call.allowed ? 'allowed' : 'denied'}), ms`;
    rows.push([label, ...cpu.map((ms) => `${rounded(ms)} (×${rounded(ms / cpu[0])})`)]);
  }
  const memory = servers.map((server) => server.residentMb());
  rows.push(['Resident memory, MB', ...memory.map(rounded)]);
  console.log(markdownTable([`${policies.length} templates`, ...Object.keys(contestants)], rows));
});
