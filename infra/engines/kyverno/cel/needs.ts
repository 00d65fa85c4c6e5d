// What a policy's expressions reach outside the request, from the literal arguments of their calls.
import type { Call, Program } from '../../../../shared/cel/index.ts';
import { accessReviews, type Permission } from '../../../../shared/cluster/permissions.ts';
import { kindOf, type Resource } from '../../../../shared/kubernetes/resource.ts';
import { Namespace } from '../../../../shared/kubernetes/resources.ts';
import type { GlobalEntry } from '../../../../shared/kyverno/cel/libraries/global-context.ts';
import { placeIn, type ResourceType } from '../../../../shared/kyverno/cel/libraries/resource.ts';
import { uncapitalized } from '../../../../shared/kyverno/cel/libraries/spellings.ts';
import type { Folder } from '../../engine.ts';
import { globalEntryNamed } from './global-entries.ts';

export interface Needs {
  readonly access: Permission[];
  readonly globalEntries: Record<string, GlobalEntry>;
  /** It calls `image.GetMetadata`. */
  readonly readsImages: boolean;
  /** It calls nothing whose work the budget does not count. */
  readonly bounded: boolean;
  readonly problems: {
    readonly program: Program;
    readonly offset?: number;
    readonly message: string;
  }[];
}

interface Scope {
  readonly folder: Folder;
  /** Of a namespaced policy. */
  readonly namespace?: string;
  /** What `resource.ToGVR` is called for, anywhere in the policy. */
  readonly converted: readonly (ResourceType | undefined)[];
}

/** An argument is `undefined` unless it is a literal. */
type Literals = readonly unknown[];

const UNCOUNTED = ['yaml.parse', 'x509.decode', 'random', 'random.random'];

const textOf = (value: unknown) => (typeof value === 'string' && value !== '' ? value : undefined);
const nameOf = ({ receiver, name }: Call) => `${receiver}.${uncapitalized(name)}`;

export function needsOf(programs: readonly Program[], folder: Folder, namespace?: string): Needs {
  const calls = programs.flatMap((program) =>
    program.references.calls.map((call) => ({ program, call })),
  );
  const converted = calls
    .filter(({ call }) => nameOf(call) === 'resource.toGVR')
    .map(({ call }) => call.args.map(textOf))
    .map(([apiVersion, kind]) => (apiVersion && kind ? { apiVersion, kind } : undefined));
  const scope = { folder, namespace, converted };
  const globalEntries = new Map<string, GlobalEntry>();
  const problems: Needs['problems'] = [];
  const access = calls.flatMap(({ program, call }) => {
    const found = accessOfCall(call, scope, globalEntries);
    if (typeof found !== 'string') return found;
    problems.push({ program, offset: call.offset, message: found });
    return [];
  });
  for (const program of programs) {
    if (program.references.reads('namespaceObject')) {
      access.push({
        resource: Namespace,
        verbs: ['get'],
        names: namespace ? [namespace] : undefined,
      });
    }
    if (!program.references.reads('authorizer')) continue;
    if (namespace) problems.push({ program, message: beyond('authorizer') });
    access.push(accessReviews);
  }
  return {
    access: [...new Map(access.map((one) => [JSON.stringify(one), one])).values()],
    globalEntries: Object.fromEntries(globalEntries),
    readsImages: calls.some(({ call }) => uncapitalized(call.name) === 'getMetadata'),
    bounded: globalEntries.size === 0 && !calls.some(({ call }) => UNCOUNTED.includes(call.name)),
    problems,
  };
}

function beyond(what: string): string {
  return `${what} reaches beyond the policy's namespace; use the kind that is not namespaced`;
}

/** Or else why the call cannot be honoured. */
function accessOfCall(
  call: Call,
  scope: Scope,
  entries: Map<string, GlobalEntry>,
): Permission[] | string {
  const [first, second] = call.args;
  switch (nameOf(call)) {
    case 'resource.get':
      return accessOfRead('get', call.args, scope);
    case 'resource.list':
      return accessOfRead('list', call.args, scope);
    case 'resource.post':
      return textOf(first) === undefined ||
        (second ?? 'subjectaccessreviews') === 'subjectaccessreviews'
        ? [accessReviews]
        : 'admission never writes, so only a SubjectAccessReview can be posted; use resource.Get';
    case 'globalContext.get': {
      if (scope.namespace) return beyond('globalContext');
      const name = textOf(first);
      const entry = name ? globalEntryNamed(name, scope.folder) : 'name the entry with a literal';
      if (typeof entry === 'string') return entry;
      entries.set(name ?? '', entry);
      const { read } = entry;
      return resourcesOf(read, scope.folder).map((one) =>
        permission(one, read.name ? 'get' : 'list', read),
      );
    }
    default:
      return [];
  }
}

function accessOfRead(
  verb: 'get' | 'list',
  args: Literals,
  { folder, namespace, converted }: Scope,
) {
  const [apiVersion, plural] = args.map(textOf);
  const known = apiVersion && plural ? { apiVersion, plural } : undefined;
  // Without both literals, it cannot be told which argument is the namespace.
  const place = known ? placeIn(verb, args.slice(2)) : {};
  const where = { namespace: namespace ?? textOf(place.namespace), name: textOf(place.name) };
  const types = known ? [known] : converted.filter((type) => type !== undefined);
  const resources = types.flatMap((type) => resourcesOf(type, folder));
  if (namespace && known) {
    const isOutside = (textOf(place.namespace) ?? namespace) !== namespace;
    if (isOutside || resources.some(({ scope }) => scope === 'Cluster')) return beyond('this read');
  }
  const listed = known ? [] : folder.params.reads;
  const all = [
    ...resources,
    ...listed.flatMap(({ group, resources }) =>
      resources.map((plural) => folder.resourceOfPlural({ group, version: '*', plural })),
    ),
  ];
  if (all.length > 0) return all.map((resource) => permission(resource, verb, where));
  return 'the resource that it reads is only known at run time; list what it may be in params.reads';
}

export function resourcesOf(
  { apiVersion, plural, kind = '' }: ResourceType,
  folder: Folder,
): Resource[] {
  const type = kindOf({ apiVersion, kind });
  return plural ? [folder.resourceOfPlural({ ...type, plural })] : folder.resourcesOfKind(type);
}

function permission(
  { group, plural, scope }: Resource,
  verb: 'get' | 'list',
  { namespace, name }: { namespace?: string; name?: string },
): Permission {
  return {
    resource: { group, plural },
    verbs: [verb],
    ...(namespace && scope !== 'Cluster' && { namespace }),
    ...(name && { names: [name] }),
  };
}
