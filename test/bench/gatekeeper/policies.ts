// The templates of a folder, each with one constraint on every Pod, for Gatehouse and for OPA.

import { manifestFilesUnder } from '../../../infra/files/walk.ts';
import { contentsOf } from '../../../infra/loaders/documents.ts';
import { isolate } from '../../../infra/rego/isolate.ts';
import { findOpa } from '../../../infra/rego/opa.ts';
import { parseTemplate } from '../../../infra/rego/parse.ts';
import { namesOf } from '../../../infra/rego/syntax.ts';

const match = { kinds: [{ apiGroups: [''], kinds: ['Pod'] }] };

export function policiesIn(folder) {
  const objects = manifestFilesUnder([folder], { exclude: [] })
    .flatMap(contentsOf)
    .flatMap(({ object }) => object ?? []);
  return objects
    .filter(({ kind }) => kind === 'ConstraintTemplate')
    .map((template) => {
      const first = objects.find(({ kind }) => kind === template.spec.crd.spec.names.kind);
      const [{ rego, libs, code }] = template.spec.targets;
      const source = rego ? { rego, libs } : code.find(({ engine }) => engine === 'Rego').source;
      const constraint = { ...first, spec: { match, parameters: first.spec.parameters } };
      return { template, constraint, source };
    });
}

export function documentsOf(policies) {
  return policies.flatMap(({ template, constraint }) => [template, constraint]);
}

/** Gatehouse would otherwise run a template's CEL. */
export function withRegoAlone({ template, source, ...rest }) {
  const targets = [{ target: template.spec.targets[0].target, code: [{ engine: 'Rego', source }] }];
  return { ...rest, template: { ...template, spec: { ...template.spec, targets } } };
}

/** The files of a bundle in which one query runs every constraint, and answers a review. */
export function bundleOf(policies) {
  const opa = findOpa();
  const [files, rules, versions] = [{}, [], {}];
  for (const [at, { source, constraint }] of policies.entries()) {
    const { sources } = parseTemplate(opa, source);
    for (const [index, { text }] of isolate(sources, `t${at}`).entries()) {
      files[`t${at}.${index}.rego`] = text;
      versions[`*t${at}.${index}.rego`] = source.version === 'v1' ? 1 : 0;
    }
    const path = [`t${at}`, ...namesOf(sources[0].module.package.path).slice(1)].join('.');
    rules.push(`messages contains [${at}, found.msg] if {
      given := {"review": input.request, "parameters": ${JSON.stringify(constraint.spec.parameters ?? {})}}
      data.${path}.violation[found] with input as given
    }`);
  }
  return {
    ...files,
    '.manifest': JSON.stringify({ rego_version: 1, file_rego_versions: versions }),
    'admission.rego': `package admission
      ${rules.join('\n')}
      validate := {"apiVersion": input.apiVersion, "kind": "AdmissionReview", "response": {
        "uid": input.request.uid,
        "allowed": count(messages) == 0,
        "status": {"message": concat("\\n", [message | some [_, message] in messages])},
      }}`,
  };
}
