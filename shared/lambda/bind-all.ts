import { stringifyJson } from '../json/codec.ts';
import { type BoundPolicy, bindPolicy, type PolicySettings } from '../policy/bind.ts';
import { type DeployedPolicy, inCluster } from '../policy/deployed.ts';
import { type DefinitionExport, definitionOf, membersOf } from '../policy/loaded.ts';
import { bindJob, type JobSettings } from '../policy/run-job.ts';
import type { HeldCode } from './settings.ts';
import { readSideFile } from './side-files.ts';

/** Where a policy's or a job's code is, as an index into `modules` and the key of a set's member. */
interface Form<Settings> {
  readonly module: number;
  readonly member?: string;
  readonly settings: Settings;
}

export interface CodeSpec<Settings> extends Form<Settings> {
  /** For the clusters that have params of their own. */
  readonly variants?: readonly (Form<Settings> & { readonly clusters: readonly string[] })[];
}

export interface HeldSpec {
  /** For each module, what its loader made of the user's files. */
  readonly data: readonly unknown[];
  readonly policies: readonly (CodeSpec<PolicySettings> &
    Pick<DeployedPolicy, 'name' | 'filter' | 'modes'>)[];
  readonly job?: CodeSpec<JobSettings> & Pick<DeployedPolicy, 'modes'>;
}

/** Puts an artifact's code and its settings together, as they were at synth. */
export function bindAll(spec: HeldSpec, modules: readonly DefinitionExport[]): HeldCode {
  const definitions = modules.map((exported, index) => {
    const file = (name: string) => readSideFile(index, name);
    const definition = definitionOf(exported, { data: spec.data[index], file });
    return { definition, byParams: new Map<string, ReturnType<typeof membersOf>>() };
  });

  function codeOf({ module, member, settings }: Form<{ readonly params?: unknown }>) {
    const found = definitions[module];
    if (!found) return undefined;
    const key = stringifyJson(settings.params ?? null);
    const members = found.byParams.get(key) ?? membersOf(found.definition, settings.params);
    found.byParams.set(key, members);
    return members.get(member);
  }

  const policies = spec.policies.map(({ name, filter, modes, ...code }) => ({
    name,
    filter,
    modes,
    ...inEachForm(code, (form): BoundPolicy => {
      const policy = codeOf(form);
      if (policy && policy.type !== 'job') return bindPolicy(policy, form.settings);
      throw new Error(`${name} is not the policy that it was at synth`);
    }),
  }));
  if (!spec.job) return { policies };
  const forms = inEachForm(spec.job, (form, cluster) => {
    const job = codeOf(form);
    if (job?.type !== 'job') throw new Error('this is not the job that it was at synth');
    const held = policies.map((one) => ({ ...one, bound: inCluster(one, cluster).bound }));
    return bindJob(job, form.settings, held);
  });
  return { policies, job: { ...forms, modes: spec.job.modes } };
}

function inEachForm<Settings, Bound>(
  code: CodeSpec<Settings>,
  bind: (form: Form<Settings>, cluster: string) => Bound,
) {
  const variants = (code.variants ?? []).flatMap((form) => {
    const bound = bind(form, form.clusters[0] ?? '');
    return form.clusters.map((cluster) => [cluster, bound] as const);
  });
  return { bound: bind(code, ''), variants: new Map(variants) };
}
