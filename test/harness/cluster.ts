import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createAuthority, issueServerCertificate } from '../../infra/gateway/certificates.ts';
import { openKubeconfig } from '../../infra/operate/kubeconfig.ts';
import { toYaml } from '../../infra/yaml/write.ts';
import { folderWith } from './files.ts';
import { programPath } from './parts.ts';
import { freePort } from './ports.ts';
import { run, start } from './processes.ts';

/**
 * A real etcd and kube-apiserver on loopback, with RBAC.
 * - `users`: name → groups. Each signs in with the token `token-<name>`, and so does `admin`.
 * - `controllers`: the value of kube-controller-manager's `--controllers`, to run one.
 * - `flags`: more flags for the API server.
 */
export async function startCluster({
  users = {},
  controllers,
  asServiceAccounts = false,
  flags = [],
} = {}) {
  const authority = await createAuthority();
  const serving = await issueServerCertificate(authority);
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const accounts = Object.entries({ admin: ['system:masters'], ...users });
  const dir = folderWith({
    'ca.crt': authority.cert,
    'tls.crt': serving.cert,
    'tls.key': serving.key,
    'accounts.key': privateKey.export({ type: 'sec1', format: 'pem' }),
    'tokens.csv': accounts
      .map(([name, groups]) => `token-${name},${name},uid-${name},"${groups}"\n`)
      .join(''),
  });
  const [port, etcdPort] = [await freePort(), await freePort()];
  const server = `https://127.0.0.1:${port}`;
  const etcdUrl = `http://127.0.0.1:${etcdPort}`;

  let written = 0;
  function kubeconfigWith(token) {
    const file = join(dir, `kubeconfig-${written++}.yaml`);
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [
        { name: 'test', cluster: { server, 'certificate-authority': join(dir, 'ca.crt') } },
      ],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    };
    writeFileSync(file, toYaml([config]));
    return file;
  }

  const etcd = start(programPath('etcd'), [
    `--data-dir=${join(dir, 'etcd')}`,
    `--listen-client-urls=${etcdUrl}`,
    `--advertise-client-urls=${etcdUrl}`,
    '--listen-peer-urls=http://127.0.0.1:0',
    '--unsafe-no-fsync',
  ]);
  const apiServer = start(programPath('kube-apiserver'), [
    `--etcd-servers=${etcdUrl}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    `--secure-port=${port}`,
    `--cert-dir=${dir}`,
    `--tls-cert-file=${join(dir, 'tls.crt')}`,
    `--tls-private-key-file=${join(dir, 'tls.key')}`,
    `--token-auth-file=${join(dir, 'tokens.csv')}`,
    '--authorization-mode=RBAC',
    '--allow-privileged',
    '--service-cluster-ip-range=10.96.0.0/16',
    `--service-account-issuer=${server}`,
    `--service-account-key-file=${join(dir, 'accounts.key')}`,
    `--service-account-signing-key-file=${join(dir, 'accounts.key')}`,
    '--disable-admission-plugins=ServiceAccount',
    ...flags,
  ]);
  const kubeconfig = kubeconfigWith('token-admin');
  const { client, transport } = await openKubeconfig({ kubeconfig });
  const answers = (path) =>
    transport({ method: 'GET', path }, AbortSignal.timeout(5000)).then(
      ({ status }) => status === 200,
      () => false,
    );
  await apiServer.until(async () => {
    if (etcd.exited) throw new Error(`etcd exited:\n${etcd.stderr.slice(-3000)}`);
    return (await answers('/readyz')) && answers('/api/v1/namespaces/default');
  });

  const manager =
    controllers &&
    start(programPath('kube-controller-manager'), [
      `--kubeconfig=${kubeconfig}`,
      `--controllers=${controllers}`,
      `--use-service-account-credentials=${asServiceAccounts}`,
      '--secure-port=0',
      '--leader-elect=false',
      `--root-ca-file=${join(dir, 'ca.crt')}`,
      `--service-account-private-key-file=${join(dir, 'accounts.key')}`,
    ]);

  /** `{ code, stdout, stderr }`. `input` is text, an object or a list of objects. */
  function kubectl(args, { input, user = 'admin', token = `token-${user}` } = {}) {
    const text = typeof input === 'object' ? toYaml([input].flat()) : input;
    const global = [
      `--kubeconfig=${kubeconfig}`,
      `--token=${token}`,
      `--cache-dir=${join(dir, 'cache')}`,
    ];
    return run(programPath('kubectl'), [...global, ...args], { input: text });
  }

  return {
    server,
    ca: authority.cert,
    etcdUrl,
    apiServerPid: apiServer.pid,
    kubeconfig,
    kubeconfigWith,
    /** The product's own client, as admin: much quicker than kubectl. */
    client,
    transport,
    kubectl,
    /** For set-up: throws unless kubectl succeeds. */
    async apply(input) {
      const { code, stderr } = await kubectl(['apply', '-f', '-'], { input });
      if (code !== 0) throw new Error(stderr);
    },
    stop: () => Promise.all([manager?.stop(), apiServer.stop(), etcd.stop()]),
  };
}
