import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { parse } from 'yaml';
import { createAuthority, issueServerCertificate } from '../../infra/gateway/certificates.ts';
import { closeNow, listenOnLoopback } from '../../infra/gateway/loopback.ts';
import { packagePath } from '../../infra/package-root.ts';
import { startDeadline } from '../../shared/policy/deadline.ts';
import { behindLauncher } from './debian-package.ts';
import { programPath } from './parts.ts';
import { gatehouse } from './processes.ts';

export const readExample = (file) => parse(readFileSync(packagePath(`examples/${file}`), 'utf8'));

/** The shipped HAProxyTemplateConfig, after `edit` has changed its spec. */
export function exampleConfig(edit = () => {}) {
  const config = readExample('haproxy/template-config.yaml');
  edit(config.spec);
  return config;
}

export function ampleTime() {
  const { signal, remainingMs, run } = startDeadline(60_000);
  return { signal, remainingMs, run };
}

/** `notes` are annotations, without their prefix. */
export function ingress(name, { namespace = 'default', notes, routes = [{}], tls } = {}) {
  const rules = routes.map(({ path = '/', pathType = 'Prefix', service = 'web', ...route }) => ({
    host: 'host' in route ? route.host : `${name}.example.com`,
    http: {
      paths: [
        {
          path,
          pathType,
          backend: { service: { name: service, port: route.port ?? { number: 80 } } },
        },
      ],
    },
  }));
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: { namespace, name, annotations: annotationsOf(notes) },
    spec: {
      ingressClassName: 'haproxy',
      rules,
      tls: tls && [{ secretName: tls, hosts: rules.map(({ host }) => host) }],
    },
  };
}

function annotationsOf(notes) {
  const entries = Object.entries(notes ?? {});
  return (
    notes &&
    Object.fromEntries(entries.map(([key, text]) => [`haproxy.gatehouse.dev/${key}`, text]))
  );
}

export function service(name, { namespace = 'default', notes } = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { namespace, name, annotations: annotationsOf(notes) },
    spec: { clusterIP: 'None', ports: [{ name: 'http', port: 80 }] },
  };
}

export function endpointSlice(
  name,
  { namespace = 'default', addresses = ['10.0.0.1'], port = 8080 } = {},
) {
  return {
    apiVersion: 'discovery.k8s.io/v1',
    kind: 'EndpointSlice',
    metadata: { namespace, name, labels: { 'kubernetes.io/service-name': name } },
    addressType: addresses[0].includes(':') ? 'IPv6' : 'IPv4',
    ports: [{ name: 'http', port }],
    endpoints: addresses.map((address) => ({ addresses: [address] })),
  };
}

export const newCertificate = async () => issueServerCertificate(await createAuthority());

export function tlsSecret(name, { cert, key }, namespace = 'default') {
  const encode = (text) => Buffer.from(text).toString('base64');
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    type: 'kubernetes.io/tls',
    metadata: { namespace, name },
    data: { 'tls.crt': encode(cert), 'tls.key': encode(key) },
  };
}

/** For `testPolicy`: a cluster that holds these objects. */
export function clusterOf(objects) {
  const list = async (resource) => objects.filter(({ kind }) => kind === resource.kind);
  const get = async (resource, { name }) =>
    (await list(resource)).find(({ metadata }) => metadata.name === name);
  return { list, get };
}

/** Runs `gatehouse layer` for the config `file`, on the haproxy that the tests use. */
export function buildHaproxyLayer(file) {
  const { binary, env } = behindLauncher(programPath('haproxy'), 'haproxy');
  return gatehouse(['layer', '--config', file, '--binary', binary], { env });
}

/**
 * A web server on loopback. `routes` maps a path to its text or to a handler, and may be changed.
 * `seen` lists the requests.
 */
export async function startSite(routes = {}) {
  const seen = [];
  const server = createServer(async (request, response) => {
    const body = await readText(request);
    seen.push({ url: request.url, headers: request.headers, body });
    const route = routes[request.url.split('?')[0]];
    if (typeof route === 'function') route(response, body);
    else response.writeHead(route === undefined ? 404 : 200).end(route);
  });
  const origin = `http://${await listenOnLoopback(server)}`;
  return { origin, routes, seen, close: () => closeNow(server) };
}

export const NEVER_ANSWERS = () => {};
export const HANGS_UP = (response) => response.destroy();

/** The example, in which the annotation `allow-from` is the URL of an Ingress's list of addresses. */
export function fetchingConfig(edit = () => {}) {
  return exampleConfig((spec) => {
    const { backends, annotations } = spec.templateSnippets;
    backends.template = backends.template.replace('"annotations", ', '$&ingress: ingress, ');
    annotations.template += `
      {%- assign url = notes["haproxy.gatehouse.dev/allow-from"] -%}
      {%- if url -%}
        {%- assign list = url | http_fetch: for: ingress | strip | split: " " -%}
        {%- if list == empty %}{% fail "the list is empty" %}{% endif -%}
        {{- "" }}  http-request deny unless { src{% for one in list %} {{ one | quote }}{% endfor %} }
{% endif -%}`;
    edit(spec);
  });
}
