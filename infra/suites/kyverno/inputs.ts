import { isSameKind, kindOf, type UnknownObject } from '../../../shared/kubernetes/resource.ts';
import { builtInResource, definedResource } from '../../../shared/simulator/kinds.ts';
import type { FolderDocument } from '../../engines/engine.ts';
import { readDocuments } from '../../loaders/documents.ts';
import { besideFile, documentIn, objectsIn, valuesIn } from './files.ts';
import { globalValuesOf, withGlobalEntries } from './global-entries.ts';
import {
  contextSchema,
  type Requester,
  type Test,
  userInfoSchema,
  type Values,
  valuesSchema,
} from './schema.ts';

/** All that a test's files hold. */
export interface Inputs {
  readonly test: Test;
  readonly policies: readonly FolderDocument[];
  /** What is loaded with each policy: exceptions, bindings, parameters and definitions. */
  readonly companions: readonly FolderDocument[];
  readonly resources: readonly UnknownObject[];
  readonly values: Values;
  readonly requester: Requester;
  /** What the test says that the cluster holds, its Namespaces included. */
  readonly stored: readonly UnknownObject[];
  /** What each GlobalContextEntry holds. */
  readonly globals: ReadonlyMap<string, unknown>;
  /** What a registry would say of each image. */
  readonly images: readonly { readonly image: string; readonly [field: string]: unknown }[];
}

/** The kind of what stands for a JSON file among the resources. It has the content as `payload`. */
export const PAYLOAD = 'JSON';

const isPolicy = ({ object }: FolderDocument) =>
  /Policy$/.test(object.kind) &&
  /^((policies\.)?kyverno\.io|admissionregistration\.k8s\.io)\//.test(object.apiVersion);

/** Throws an `InputError` if a file is missing or is not understood. */
export function readInputs(test: Test, file: string): Inputs {
  const at = (path: string) => besideFile(file, path);
  const documents = withGlobalEntries(
    readDocuments([...test.policies, ...test.exceptions].map(at)),
    test,
    file,
  );
  const values = test.variables
    ? documentIn(at(test.variables), valuesSchema)
    : (test.values ?? valuesSchema.parse({}));
  const contexts = [test.context ?? [], test.clusterResources].flat().map((path) => {
    const { spec } = documentIn(at(path), contextSchema);
    return { ...spec, crds: readDocuments(spec.crds.map((crd) => besideFile(at(path), crd))) };
  });
  const params = readDocuments(test.paramResources.map(at));
  const sources = new Set(
    test.results.flatMap(({ cloneSourceResource }) => cloneSourceResource ?? []),
  );
  const payloads = [test.jsonPayload ?? [], test.jsonPayloads].flat().map((name) => {
    const [payload] = valuesIn(at(name));
    return { apiVersion: 'cli.kyverno.io/v1alpha1', kind: PAYLOAD, metadata: { name }, payload };
  });
  return {
    test,
    policies: documents.filter(isPolicy),
    companions: [
      ...documents.filter((one) => !isPolicy(one)),
      ...params,
      ...contexts.flatMap(({ crds }) => crds),
    ],
    resources: [...test.resources.map(at).flatMap(objectsIn).map(placed), ...payloads],
    values,
    requester: test.userinfo
      ? documentIn(at(test.userinfo), userInfoSchema)
      : userInfoSchema.parse({}),
    stored: [
      ...namespacesOf(values),
      ...contexts.flatMap(({ resources }) => resources),
      ...params.map(({ object }) => object),
      ...[...sources].map(at).flatMap(objectsIn),
    ].map((object) =>
      isDefinedForCluster(
        object,
        contexts.flatMap(({ crds }) => crds),
      )
        ? object
        : placed(object),
    ),
    globals: globalValuesOf(test, file),
    images: contexts.flatMap(({ images }) => images),
  };
}

function isDefinedForCluster(object: UnknownObject, definitions: readonly FolderDocument[]) {
  return definitions
    .map((definition) => definedResource(definition.object))
    .some((resource) => resource.scope === 'Cluster' && isSameKind(resource, kindOf(object)));
}

function namespacesOf({ namespaces, namespaceSelector }: Values): UnknownObject[] {
  return [...namespaces, ...namespaceSelector.map((metadata) => ({ metadata }))].map(
    (namespace) => ({ ...namespace, apiVersion: 'v1', kind: 'Namespace' }),
  );
}

/** An object that names no namespace is in `default`, unless its kind is known to have none. */
export function placed(object: UnknownObject): UnknownObject {
  if (object.metadata.namespace || builtInResource(kindOf(object))?.scope === 'Cluster')
    return object;
  return { ...object, metadata: { ...object.metadata, namespace: 'default' } };
}
