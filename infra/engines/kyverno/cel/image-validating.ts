// An ImageValidatingPolicy becomes a validator and, for `mutateDigest`, a mutator.
import * as z from 'zod';
import { Unavailable } from '../../../../shared/errors/unavailable.ts';
import { parseImage } from '../../../../shared/kubernetes/image.ts';
import { IMAGE_CEL } from '../../../../shared/kyverno/cel/images/dialect.ts';
import type { ImagePolicy } from '../../../../shared/kyverno/cel/images/policy.ts';
import { verifying } from '../../../../shared/kyverno/cel/images/verifying.ts';
import { signerPermissions } from '../../../../shared/signatures/keys.ts';
import { specOf } from '../policies/spec.ts';
import { isUsable } from './attestor-material.ts';
import { type Compute, demandOf } from './attestors.ts';
import { patternOf, registryOf } from './image-globs.ts';
import { type ImageValidatingSpec, imageValidatingSpec } from './image-specs.ts';
import type { Member } from './parts.ts';
import { type Problem, refuseAll } from './problems.ts';
import {
  type Checked,
  checkPolicy,
  type Input,
  type ReadPolicy,
  type Source,
  spotOf,
} from './read.ts';
import { autogenOf, declarationOf, modeOf, reaching, requireRegistries } from './webhook.ts';

const inNoRegistry = () =>
  Promise.reject(new Unavailable('signatures are in a registry, which a test does not contact'));

export function readImageValidating(source: Source): ReadPolicy | undefined {
  const spec = specOf(imageValidatingSpec, source.document, source.folder);
  if (!spec) return undefined;
  const { matchConstraints, matchConditions, variables, validations, auditAnnotations } = spec;
  const inputs: Input[] = [];
  const own = ownFieldsOf(spec, (expression, path) => {
    const name = z.core.toDotPath([...path]);
    inputs.push({ name, expression, path });
    return { input: name };
  });
  const checked = checkPolicy(source, {
    matchConstraints,
    failurePolicy: spec.failurePolicy,
    isJson: spec.evaluation.mode === 'JSON',
    expressions: { matchConditions, variables, validations, auditAnnotations },
    inputs,
    dialect: IMAGE_CEL,
  });
  if (!checked || refuseAll(source.folder, source.document, problemsOf(source, spec, checked)))
    return undefined;
  warnOfDoubts(source, spec);
  const policy: ImagePolicy = {
    ...checked.policy,
    ...own,
    autogen: autogenOf(source, checked.policy, spec),
  };
  return {
    policy,
    action: verifying(policy, inNoRegistry),
    members: membersOf(source, { ...checked, policy }, spec),
  };
}

function ownFieldsOf(spec: ImageValidatingSpec, compute: Compute) {
  const { matchImageReferences: references, validationConfigurations: settings } = spec;
  const byName = <Item extends { name: string }, To>(
    items: Item[],
    map: (item: Item, at: number) => To,
  ) => Object.fromEntries(items.map((item, at) => [item.name, map(item, at)]));
  return {
    ...settings,
    pins: settings.mutateDigest && modeOf(spec) === 'enforce',
    patterns: references.flatMap(({ glob }) => (glob ? patternOf(glob) : [])),
    conditions: references.flatMap(({ expression }, at) =>
      expression ? compute(expression, ['matchImageReferences', at, 'expression']).input : [],
    ),
    extractors: byName(
      spec.images,
      ({ expression }, at) => compute(expression, ['images', at, 'expression']).input,
    ),
    attestors: byName(spec.attestors, (attestor, at) =>
      demandOf(attestor, (expression, path) => compute(expression, ['attestors', at, ...path])),
    ),
    attestations: byName(spec.attestations, ({ intoto, referrer }) =>
      intoto ? { intoto: intoto.type } : { referrer: referrer?.type ?? '' },
    ),
  };
}

function problemsOf(
  { folder, document }: Source,
  spec: ImageValidatingSpec,
  { programs }: Checked,
): Problem[] {
  const problems: Problem[] = [];
  spec.matchImageReferences.forEach(({ glob }, at) => {
    if (glob && !isUsable.pattern(patternOf(glob))) {
      problems.push({ path: ['matchImageReferences', at, 'glob'], message: 'is not a valid glob' });
    }
  });
  const namesSecrets =
    spec.credentials.secrets.length > 0 ||
    spec.attestors.some(({ cosign }) => cosign?.source?.PullSecrets.length);
  if (namesSecrets && !folder.isTrial && !folder.params.hosts.some(({ secret }) => secret)) {
    const message =
      'pull secrets are not read from the cluster; name a secret of Secrets Manager in params.hosts';
    problems.push({ path: ['credentials'], message });
  }
  for (const program of programs) {
    for (const field of program.references.fields) {
      const [, list, name] = /^(attestors|attestations)\.(?!\*$)(.*)/.exec(field) ?? [];
      const declared = list === 'attestors' ? spec.attestors : spec.attestations;
      if (list && !declared.some((one) => one.name === name)) {
        problems.push({
          ...spotOf(program, document),
          message: `${field} is not declared; add it to ${list}`,
        });
      }
    }
  }
  return problems;
}

function warnOfDoubts(
  { folder, document }: Source,
  { credentials, attestors }: ImageValidatingSpec,
): void {
  const spot = { path: ['spec', 'credentials'] };
  if (credentials.allowInsecureRegistry) {
    folder.warn(
      document,
      "registries are reached over HTTPS; give a private one's authority in params.hosts",
      spot,
    );
  }
  for (const provider of credentials.providers.filter(
    (name) => name !== 'default' && name !== 'amazon',
  )) {
    folder.warn(
      document,
      `the provider ${provider} gives no credentials here; use params.hosts`,
      spot,
    );
  }
  attestors.forEach(({ cosign }, at) => {
    if (!cosign?.keyless?.identities.some(({ subject }) => subject?.includes('*'))) return;
    folder.warn(document, 'a * in a subject is no wildcard; use subjectRegExp', {
      path: ['spec', 'attestors', at],
    });
  });
}

function membersOf(
  source: Source,
  checked: Checked & { policy: ImagePolicy },
  spec: ImageValidatingSpec,
): Member[] {
  const { policy } = checked;
  const declared = declarationOf(source, checked, spec, 'validator');
  if (!declared) return [];
  const validator = { ...declared, strictestMode: modeOf(spec) };
  const named = spec.matchImageReferences.map(({ glob }) => glob && registryOf(glob));
  if (named.length === 0 || named.includes(undefined)) requireRegistries(source, validator);
  const holders = spec.attestors.flatMap(
    ({ cosign }) => parseImage(cosign?.source?.repository ?? '') ?? [],
  );
  const registries = [
    ...named.flatMap((one) => one || []),
    ...holders.map((one) => `${one.registry}/${one.repository}`),
  ];
  const { reach, declaration } = reaching(source, validator, registries);
  const keys = spec.attestors.flatMap(({ cosign }) => cosign?.key?.kms ?? []);
  const aws = [
    ...(declaration.aws ?? []),
    ...signerPermissions(keys.map((key) => ({ type: 'key', key }))),
  ];
  const data = { policy, reach, declaration: { ...declaration, ...(aws.length > 0 && { aws }) } };

  const direct = { ...checked, policy: { ...policy, autogen: undefined } };
  const mutator = policy.pins && declarationOf(source, direct, spec, 'mutator');
  // Another mutator may add a container, or point an image at a mirror.
  const pinning =
    mutator && reaching(source, { ...mutator, reinvocationPolicy: 'IfNeeded' }, registries);
  return [
    { part: 'image-validators', data },
    ...(pinning
      ? [{ part: 'image-mutators', data: { policy: direct.policy, ...pinning } } as const]
      : []),
  ];
}
