import * as z from 'zod/mini';
import { defineResource, type KubernetesObject } from '../../../shared/kubernetes/resource.ts';

const described = <S extends z.ZodMiniType>(schema: S, text: string) =>
  schema.check(z.describe(text));
const byName = <S extends z.ZodMiniType>(schema: S, text: string) =>
  z.optional(described(z.record(z.string(), schema), text));
const optionalText = (text: string) => z.optional(described(z.string(), text));
const freeForm = z
  .record(z.string(), z.unknown())
  .check(z.meta({ 'x-kubernetes-preserve-unknown-fields': true }));

const watchedResource = z.object({
  apiVersion: z.string(),
  resources: described(z.string(), 'The plural, such as ingresses.'),
  enableValidationWebhook: z.optional(described(z.boolean(), 'Judge changes to this kind.')),
  indexBy: z.optional(described(z.array(z.string()), 'The fields that keyed lookups follow.')),
  labelSelector: optionalText('As for kubectl -l.'),
  fieldSelector: optionalText('One path=value, on any field.'),
  namespaceSelector: optionalText("As for kubectl -l, on the labels of the object's namespace."),
});

const file = z.object({
  template: described(z.string(), 'LiquidJS.'),
  postProcessing: z.optional(
    z.array(
      z.object({
        type: z.enum(['regex_replace']),
        params: z.object({ pattern: z.string(), replace: z.string() }),
      }),
    ),
  ),
});

const assertion = z.object({
  type: z.enum([
    'haproxy_valid',
    'contains',
    'not_contains',
    'match_count',
    'match_order',
    'equals',
    'jsonpath',
    'deterministic',
  ]),
  description: z.optional(z.string()),
  target: optionalText('haproxy.cfg, map:<name>, file:<name>, cert:<name> or rendering_error.'),
  pattern: z.optional(z.string()),
  patterns: z.optional(z.array(z.string())),
  expected: z.optional(
    z.union([z.string(), z.number()]).check(z.meta({ 'x-kubernetes-int-or-string': true })),
  ),
  jsonpath: z.optional(z.string()),
});

const validationTest = z.object({
  description: z.optional(z.string()),
  fixtures: byName(z.array(freeForm), 'Store name to its objects.'),
  httpResources: z.optional(
    described(
      z.array(z.object({ url: z.string(), content: z.string() })),
      'What http_fetch gives.',
    ),
  ),
  extraContext: z.optional(freeForm),
  assertions: z.optional(z.array(assertion)),
});

export const specSchema = z.object({
  watchedResources: described(
    z.record(z.string(), watchedResource),
    'Store name to the objects that it holds.',
  ).check(z.meta({ minProperties: 1 })),
  haproxyConfig: file,
  maps: byName(file, 'File name to its template.'),
  files: byName(file, 'File name to its template.'),
  sslCertificates: byName(file, 'File name to its template.'),
  templateSnippets: byName(z.object({ template: z.string() }), 'For render and render_glob.'),
  templatingSettings: z.optional(z.object({ extraContext: z.optional(freeForm) })),
  validationTests: byName(validationTest, 'The fixtures of _global are added to every test.'),
});

const condition = z.object({
  type: z.string(),
  status: z.string(),
  reason: z.string(),
  message: z.string(),
  observedGeneration: z.optional(z.int()),
  lastTransitionTime: z.string(),
});

const statusSchema = z.object({
  publisher: optionalText('The deployment and the function that wrote this status.'),
  conditions: z.optional(z.array(condition)),
});

const additionalPrinterColumns = [
  { name: 'Published', type: 'string', jsonPath: '.status.conditions[0].status' },
  { name: 'Reason', type: 'string', jsonPath: '.status.conditions[0].reason' },
  { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
];

export type Spec = z.output<typeof specSchema>;
export type FileSpec = z.output<typeof file>;
export type Assertion = z.output<typeof assertion>;
export type ValidationTest = z.output<typeof validationTest>;

export const TemplateConfig = defineResource<{
  spec: Spec;
  status?: z.output<typeof statusSchema>;
}>({
  group: 'gatehouse.dev',
  version: 'v1alpha1',
  kind: 'HAProxyTemplateConfig',
  plural: 'haproxytemplateconfigs',
});

/** The API server holds every stored or proposed config to `specSchema`. */
export function templateConfigCrd(): KubernetesObject & { spec: object } {
  const { group, version, kind, plural, scope } = TemplateConfig;
  const openAPIV3Schema = z.toJSONSchema(
    z.object({ spec: specSchema, status: z.optional(statusSchema) }),
    {
      target: 'openapi-3.0',
      io: 'input',
      // A structural schema has these extensions in place of the standard keywords.
      override({ jsonSchema }) {
        if (jsonSchema['x-kubernetes-preserve-unknown-fields'])
          delete jsonSchema.additionalProperties;
        if (jsonSchema['x-kubernetes-int-or-string']) delete jsonSchema.anyOf;
      },
    },
  );
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural, singular: kind.toLowerCase(), shortNames: ['htplcfg', 'haptpl'] },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          schema: { openAPIV3Schema },
          subresources: { status: {} },
          additionalPrinterColumns,
        },
      ],
    },
  };
}
