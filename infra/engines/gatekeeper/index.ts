// Gatekeeper's templates, constraints, mutators and settings, as parts of a function.
import celConstraints from '../../../shared/gatekeeper/cel-constraints.ts';
import type { Constraint, LoadedTemplates } from '../../../shared/gatekeeper/constraint.ts';
import ignoreLabel from '../../../shared/gatekeeper/ignore-label.ts';
import { isNamespace } from '../../../shared/gatekeeper/match.ts';
import mutators from '../../../shared/gatekeeper/mutators.ts';
import { IGNORE_LABEL } from '../../../shared/gatekeeper/namespaces.ts';
import regoConstraints from '../../../shared/gatekeeper/rego-constraints.ts';
import type { DefinitionExport, LoadedInput } from '../../../shared/policy/loaded.ts';
import { packagePath } from '../../package-root.ts';
import type { Engine, EnginePart, Folder } from '../engine.ts';
import { prepareCel } from './cel.ts';
import { type Prepared, readConstraint, type Surroundings } from './constraint.ts';
import { ownsGroup, type Sorted, sortDocuments } from './documents.ts';
import { readExpansions } from './expansions.ts';
import { mutatorsOf, readMutations } from './mutations.ts';
import { prepareRego } from './rego.ts';
import { readSettings } from './settings.ts';
import { nameOf } from './spec.ts';
import { readTemplate } from './template.ts';

export const gatekeeper: Engine = {
  ownsGroup,
  isClusterWide: ({ group, kind }) => ownsGroup(group) && !['Config', 'Connection'].includes(kind),
  load(folder) {
    const sorted = sortDocuments(folder);
    const settings = readSettings(folder, sorted.configs, sorted.syncSets);
    const mutations = readMutations(folder, sorted.mutators);
    const expansions = readExpansions(folder, sorted.expansions);
    const mutating = mutatorsOf(folder, mutations, settings.excludedFrom('mutation-webhook'));
    return [
      ...(mutating.length > 0 ? [partOf('mutators', mutators, mutating)] : []),
      ...validatingParts(sorted, { folder, settings, mutations, expansions }),
    ];
  },
};

function validatingParts({ constraintsOf }: Sorted, surroundings: Surroundings): EnginePart[] {
  const { folder, settings } = surroundings;
  const templates = [...constraintsOf.keys()].flatMap((one) => readTemplate(folder, one) ?? []);
  const writtenIn = (language: string) => templates.filter((one) => one.language === language);
  const withConstraints = <Code>(all: readonly Prepared<Code>[]): LoadedTemplates<Code> =>
    all.flatMap((prepared) => {
      const constraints = (constraintsOf.get(prepared.template.document) ?? []).flatMap(
        (document) => readConstraint(document, prepared, surroundings) ?? [],
      );
      return constraints.length > 0 ? [{ code: prepared.code, constraints }] : [];
    });
  const { prepared, files } = prepareRego(writtenIn('rego'), surroundings);
  const rego = withConstraints(prepared);
  const cel = withConstraints(prepareCel(writtenIn('cel'), folder));
  const denies = ({ declaration }: Constraint) => declaration.strictestMode === 'enforce';
  const isGuarded =
    !folder.isTrial && [...rego, ...cel].some((one) => one.constraints.some(denies));
  const mayBeIgnored = [...ignoredIn(folder), ...settings.excludedFrom('webhook')];
  return [
    ...(rego.length > 0 ? [{ ...partOf('rego-constraints', regoConstraints, rego), files }] : []),
    ...(cel.length > 0 ? [partOf('cel-constraints', celConstraints, cel)] : []),
    ...(isGuarded ? [partOf('ignore-label', ignoreLabel, mayBeIgnored)] : []),
  ];
}

/** The Namespaces that the folder itself gives the label. */
function ignoredIn({ documents }: Folder): string[] {
  return documents
    .filter(({ object }) => isNamespace(object))
    .filter(({ object }) => object.metadata.labels?.[IGNORE_LABEL] !== undefined)
    .map(nameOf);
}

function partOf<Data>(
  name: string,
  exported: (input: LoadedInput<Data>) => unknown,
  data: Data,
): EnginePart {
  const module = packagePath(`shared/gatekeeper/${name}.ts`);
  return { module, exported: exported as DefinitionExport, data };
}
