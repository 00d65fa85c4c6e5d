// `enforcementAction` and `scopedEnforcementActions`, as Gatehouse's modes.
import * as z from 'zod';
import type { Constraint, Mode } from '../../../shared/gatekeeper/constraint.ts';
import { action, MODE_OF_ACTION } from './spec.ts';

const [WEBHOOK, AUDIT, GATOR, VAP] = [
  'validation.gatekeeper.sh',
  'audit.gatekeeper.sh',
  'gator.gatekeeper.sh',
  'vap.k8s.io',
] as const;

const point = z.strictObject({ name: z.enum([WEBHOOK, AUDIT, GATOR, VAP, '*']) });

export const actions = z.object({
  enforcementAction: z.preprocess(
    (written) => (written === '' ? undefined : written),
    z.enum([...action.options, 'scoped']).default('deny'),
  ),
  scopedEnforcementActions: z
    .array(z.strictObject({ action, enforcementPoints: z.array(point) }))
    .optional(),
});

type Actions = z.output<typeof actions>;
export type Enforcement = Pick<Constraint, 'mode' | 'onlyIn'>;

export function strictestOf(modes: readonly (Mode | undefined)[]): Mode | undefined {
  return Object.values(MODE_OF_ACTION).find((mode) => modes.includes(mode));
}

function modeAt(spec: Actions, points: readonly string[]): Mode | undefined {
  const { enforcementAction, scopedEnforcementActions = [] } = spec;
  if (enforcementAction !== 'scoped') return MODE_OF_ACTION[enforcementAction];
  const applying = scopedEnforcementActions.filter(({ enforcementPoints }) =>
    enforcementPoints.some(({ name }) => name === '*' || points.includes(name)),
  );
  return strictestOf(applying.map((entry) => MODE_OF_ACTION[entry.action]));
}

/** Gatehouse also stands in for the ValidatingAdmissionPolicy that Gatekeeper makes of CEL. */
export function enforcementInCluster(spec: Actions, isCel: boolean): Enforcement | undefined {
  const mode = modeAt(spec, isCel ? [WEBHOOK, VAP] : [WEBHOOK]);
  const isAudited = modeAt(spec, [AUDIT]) !== undefined;
  if (mode) return isAudited ? { mode } : { mode, onlyIn: 'admission' };
  return isAudited ? { mode: 'audit', onlyIn: 'audit' } : undefined;
}

/** A suite counts violations, whatever would be done about them. */
export function enforcementInSuite(spec: Actions): Enforcement | undefined {
  return modeAt(spec, [GATOR]) && { mode: 'enforce' };
}
