import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:https';
import { createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { createAuthority, issueServerCertificate } from '../../infra/gateway/certificates.ts';
import { listenOnLoopback } from '../../infra/gateway/loopback.ts';
import { postJson } from '../../infra/operate/post.ts';
import { openSecretStore } from '../../infra/operate/secret-store.ts';
import { toYaml } from '../../infra/yaml/write.ts';
import { configFile, folderWith } from '../harness/files.ts';
import { pod } from '../harness/objects.ts';
import { policies } from '../harness/policies.ts';
import { gatehouse } from '../harness/processes.ts';

// These wait out the real limits, side by side. Without a limit, each would outlast its timeout.
const authority = await createAuthority();
const serving = await issueServerCertificate(authority);
const opened = [];
afterAll(() => {
  for (const close of opened) close();
});

function listen(server) {
  server.on('connection', (socket) => opened.push(() => socket.destroy()));
  opened.push(() => server.close());
  return listenOnLoopback(server);
}

function trickle(_, response) {
  const timer = setInterval(() => response.write(' '), 500);
  response.on('close', () => clearInterval(timer));
}

const SERVERS = {
  'never shakes hands': () => createTcpServer((socket) => socket.on('error', () => {})),
  'never answers': () => createServer(serving, () => {}),
  'never ends its answer': () => createServer(serving, trickle),
};

async function flagsFor(behaviour, user = { token: 'any' }) {
  const server = `https://${await listen(SERVERS[behaviour]())}`;
  const kubeconfig = {
    clusters: [
      { name: 'a', cluster: { server, 'certificate-authority-data': btoa(authority.cert) } },
    ],
    users: [{ name: 'a', user }],
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    'current-context': 'a',
  };
  const config = configFile({ functions: { frozen: { use: './frozen.ts' } } }, policies);
  return ['--config', config, '--kubeconfig', join(folderWith({ kubeconfig }), 'kubeconfig')];
}

const GAVE_UP = 'the cluster cannot be read: no answer (ETIMEDOUT): gave up after 15 s';

test.concurrent('`uninstall` ends on a cluster that is silent at any stage', async () => {
  const ends = Object.keys(SERVERS).map(async (behaviour) =>
    gatehouse(['uninstall', ...(await flagsFor(behaviour))]),
  );
  for (const { code, stderr } of await Promise.all(ends)) {
    expect([code, stderr]).toEqual([2, expect.stringContaining(GAVE_UP)]);
  }
});

test.concurrent('`check --kubeconfig` does not wait again for each of 100 objects', async () => {
  const input = toYaml(Array.from({ length: 100 }, (_, at) => pod(`pod-${at}`)));
  const flags = await flagsFor('never answers');
  const { code, stdout, stderr } = await gatehouse(['check', '-', ...flags], { input });
  expect([code, stdout + stderr]).toEqual([2, expect.stringContaining(GAVE_UP)]);
});

test.concurrent("a kubeconfig's plugin that never finishes is named and stopped", async () => {
  const exec = { command: process.execPath, args: ['-e', 'setTimeout(() => {}, 200_000)'] };
  const flags = await flagsFor('never answers', { exec });
  expect(await gatehouse(['uninstall', ...flags])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`plugin ${process.execPath} did not finish in 29 s`),
  });
});

test.concurrent('an answer from AWS or a webhook that never ends is given up', async () => {
  vi.stubEnv('AWS_ENDPOINT_URL', `http://${await listen(createHttpServer(trickle))}`);
  vi.stubEnv('AWS_MAX_ATTEMPTS', '1');
  const webhook = `https://${await listen(SERVERS['never ends its answer']())}`;
  await Promise.all([
    expect(openSecretStore().read('name')).rejects.toThrow(/aborted/),
    expect(postJson(webhook, '{}', { ca: authority.cert })).rejects.toThrow(/aborted/),
  ]);
});
