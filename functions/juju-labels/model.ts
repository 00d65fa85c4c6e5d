import { ownValue, Unavailable } from '../../shared/index.ts';
import type { Params } from './params.ts';

type LabelVersion = 0 | 1 | 2;
type Labels = Record<string, string>;

export const NAME = 'model.juju.is/name';
export const LEGACY_NAME = 'juju-model';
export const CREATED_BY = 'app.juju.is/created-by';
const MANAGED_BY = 'app.kubernetes.io/managed-by';

export interface Model {
  readonly name: string;
  /** The model's UUID or, for the model named `controller`, the controller's. */
  readonly id?: string;
  readonly version: LabelVersion;
}

function idKeyOf(name: string): string {
  return name === 'controller' ? 'controller.juju.is/id' : 'model.juju.is/id';
}

/** The labels by which Juju recognises a model's namespace. */
function labelsOf({ name, id = '', version }: Model): Labels {
  if (version === 0) return { [LEGACY_NAME]: name };
  return version === 1 ? { [NAME]: name } : { [NAME]: name, [idKeyOf(name)]: id };
}

/** `present` is what the object carries already. */
export function labelsToStamp(model: Model, application: string, present?: Labels): Labels {
  const createdBy = { [CREATED_BY]: application };
  if (model.version < 2) return createdBy;
  const managedBy = ownValue(present, MANAGED_BY) ?? 'juju';
  return { ...createdBy, ...labelsOf(model), [MANAGED_BY]: managedBy };
}

/** The model whose namespace has these labels, if any. */
export function modelIn(labels: Labels = {}): Model | undefined {
  const [name, legacyName] = [labels[NAME], labels[LEGACY_NAME]];
  if (!name) return legacyName ? { name: legacyName, version: 0 } : undefined;
  const id = labels[idKeyOf(name)];
  return { name, id, version: id ? 2 : 1 };
}

/** The model that the params name. `home` is its namespace, if that was read and found. */
export function namedModel(params: Params, home?: { metadata: { labels?: Labels } }): Model {
  const { namespace, modelName: name = '', labelVersion } = params;
  const id = name === 'controller' ? params.controllerUUID : params.modelUUID;
  if (!home) return { name, id, version: labelVersion ?? 2 };
  const candidates = ([2, 1, 0] as const).map((version) => ({ name, id, version }));
  const model = candidates.find((candidate) =>
    Object.entries(labelsOf(candidate)).every(
      ([key, value]) => ownValue(home.metadata.labels, key) === value,
    ),
  );
  if (model) return model;
  throw new Unavailable(
    `namespace ${namespace} lacks the labels of model ${name}; correct modelName or set labelVersion`,
  );
}
