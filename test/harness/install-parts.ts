import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { unpackDebianPackage } from './debian-package.ts';

const KUBERNETES = {
  prefix: 'kubernetes-1.34',
  packages: ['kubernetes-server=1.34', 'kubernetes-client=1.34', 'etcd'],
};
const AWS_TOOLS = {
  prefix: 'aws-tools',
  packages: ['python=3.12', 'moto=5.1', 'flask', 'flask-cors', 'cfn-lint'],
};

/** The real programs that tests run, and the conda-forge, Debian or Go packages that hold them. */
export const PARTS = {
  kubernetes: { programs: ['etcd', 'kube-apiserver', 'kubectl'], conda: KUBERNETES },
  controllers: { programs: ['kube-controller-manager'], conda: KUBERNETES },
  moto: { programs: ['moto_server'], conda: AWS_TOOLS },
  helm: { programs: ['helm'], conda: { prefix: 'helm', packages: ['kubernetes-helm'] } },
  opa: { programs: ['opa'], conda: { prefix: 'opa', packages: ['opa=1.17'] } },
  cosign: {
    programs: ['cosign', 'crane'],
    conda: { prefix: 'cosign', packages: ['cosign=3.0', 'crane'] },
  },
  notation: { programs: ['notation'], go: 'github.com/notaryproject/notation/cmd/notation@v1.3.2' },
  openssl: { programs: ['openssl'], conda: { prefix: 'openssl', packages: ['openssl'] } },
  haproxy: { programs: ['haproxy'], debian: 'haproxy' },
  nginx: { programs: ['nginx'], conda: { prefix: 'nginx', packages: ['nginx'] } },
  browser: { programs: ['chromium'] },
  'cfn-lint': { programs: ['cfn-lint'], conda: AWS_TOOLS },
};

export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'gatehouse');

/** The path of each of the part's programs, or `undefined` if it cannot be had. */
export function findOrInstall({ programs, conda, debian, go }) {
  const searched = [
    process.env.KUBEBUILDER_ASSETS ?? '',
    ...(process.env.PATH ?? '').split(delimiter),
    '/usr/sbin',
  ];
  const present = findAll(programs, searched.filter(Boolean));
  if (present || !(conda || debian || go)) return present;
  const prefix = join(CACHE, conda?.prefix ?? debian ?? basename(go).replace('@', '-'));
  const installed = () => findAll(programs, [join(prefix, 'sbin'), join(prefix, 'bin')]);
  if (!installed()) {
    console.log(`Installing ${conda?.packages.join(' ') ?? debian ?? go} into ${prefix}`);
    if (conda) createCondaPrefix(prefix, conda.packages);
    else if (go) buildGoProgram(prefix, go);
    else unpackDebianPackage(prefix, debian);
  }
  return installed();
}

/** The path of a program from PyPI, at exactly this version, or `undefined` if it cannot be had. */
export function installFromPyPi(name, version) {
  const prefix = join(CACHE, `${name}-${version}`);
  const program = join(prefix, 'bin', name);
  if (!existsSync(program)) {
    console.log(`Installing ${name} ${version} into ${prefix}`);
    createCondaPrefix(prefix, ['python=3.12', 'pip']);
    const install = ['-I', '-m', 'pip', 'install', '--quiet', '--root-user-action=ignore'];
    spawnSync(join(prefix, 'bin/python'), [...install, `${name}==${version}`], {
      stdio: 'inherit',
    });
  }
  return existsSync(program) ? program : undefined;
}

export function createCondaPrefix(prefix, packages) {
  const flags = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];
  spawnSync('micromamba', ['create', ...flags, '--prefix', prefix, ...packages], {
    stdio: 'inherit',
  });
}

/** In a module of its own, which needs only the pinned version. `go install` asks for the list of all. */
function buildGoProgram(prefix, pinned) {
  mkdirSync(prefix, { recursive: true });
  writeFileSync(join(prefix, 'go.mod'), 'module part\n');
  spawnSync('go', ['get', pinned], { cwd: prefix, stdio: 'inherit' });
  spawnSync('go', ['build', '-o', 'bin/', pinned.split('@')[0]], { cwd: prefix, stdio: 'inherit' });
}

function findAll(programs, dirs) {
  const paths = programs.map((name) => [name, dirs.map((dir) => join(dir, name)).find(existsSync)]);
  return paths.every(([, path]) => path) ? Object.fromEntries(paths) : undefined;
}
