import * as z from 'zod/mini';
import type { Permission } from '../../../shared/cluster/permissions.ts';
import { LiveWeb } from '../../../shared/dry-run/http/web.ts';
import { isDnsSubdomain } from '../../../shared/kubernetes/names.ts';
import { defineResource, kindOf, type Resource } from '../../../shared/kubernetes/resource.ts';
import { Namespace } from '../../../shared/kubernetes/resources.ts';
import { dnsLabel } from '../../../shared/policy/param-schemas.ts';
import { originOf, outsideParams } from './outside.ts';
import { TemplateConfig, templateConfigCrd } from './template-config.ts';

export const objectName = z
  .string()
  .check(z.refine(isDnsSubdomain, 'must be lower-case letters, digits, inner hyphens and dots'));

const kindSchema = z.strictObject({
  apiVersion: z
    .string()
    .check(
      z.regex(/^([a-z0-9.-]+\/)?[a-z0-9]+$/, 'must be such as v1 or apps/v1'),
      z.describe('The API group and version, such as `apps/v1`.'),
    ),
  kind: z
    .string()
    .check(
      z.regex(/^[A-Z]\w*$/, 'must be a kind, such as Ingress'),
      z.describe('The kind, such as `Ingress`.'),
    ),
  plural: dnsLabel.check(z.describe('The plural, such as `ingresses`.')),
  scope: z
    ._default(z.enum(['Namespaced', 'Cluster']), 'Namespaced')
    .check(z.describe('Whether objects of this kind are in a namespace or cluster-wide.')),
  guard: z
    ._default(z.boolean(), true)
    .check(z.describe('Send changes to this kind to the webhook.')),
  wake: z._default(z.boolean(), true).check(z.describe('Publish as soon as this kind changes.')),
});

export const EXAMPLE = { namespace: 'haproxy', name: 'haproxy' };

const EXAMPLE_KINDS = [
  { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', plural: 'ingresses' },
  { apiVersion: 'v1', kind: 'Service', plural: 'services' },
  // They change with every Pod, and traffic would go to dead Pods while a webhook held them up.
  {
    apiVersion: 'discovery.k8s.io/v1',
    kind: 'EndpointSlice',
    plural: 'endpointslices',
    guard: false,
  },
  { apiVersion: 'v1', kind: 'Secret', plural: 'secrets' },
];

/** What the three functions have in common. They should be given the same values. */
export const sharedParams = {
  namespace: z
    ._default(dnsLabel, 'haproxy')
    .check(z.describe('The namespace of the HAProxyTemplateConfig.')),
  name: z
    ._default(objectName, 'haproxy')
    .check(z.describe('The name of the HAProxyTemplateConfig.')),
  resources: z
    .prefault(z.array(kindSchema).check(z.minLength(1)), EXAMPLE_KINDS)
    .check(z.describe('The kinds that the config may read and guard.')),
  ...outsideParams,
};

export const params = z.strictObject(sharedParams).check(z.meta({ examples: [EXAMPLE] }));

export type Params = z.output<typeof params>;

export function resourceOf(entry: Params['resources'][number]): Resource {
  return defineResource({ ...kindOf(entry), plural: entry.plural, scope: entry.scope });
}

/** For one review or pass. */
export function webFor({ http }: Params, copies?: Map<string, string>): LiveWeb {
  return new LiveWeb(http.hosts.map(originOf), http, copies);
}

/** Namespaces are listed for a store's `namespaceSelector`. */
export function listAccess({ resources }: Params): Permission[] {
  return [...resources.map(resourceOf), Namespace].map((resource) => ({
    resource,
    verbs: ['list'],
  }));
}

/** Not limited to the namespace, since a Role could not be installed before that exists. */
export function configAccess({ name }: Params): Permission {
  return { resource: TemplateConfig, verbs: ['get'], names: [name] };
}

/** What each of the functions declares. Rendering and checking can use one whole vCPU. */
export const needs = {
  layer: { name: 'haproxy', build: 'npx gatehouse layer haproxy' },
  memoryMb: 1769,
  prerequisites: () => [templateConfigCrd()],
};
