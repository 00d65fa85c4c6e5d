import { apiVersionOf } from '../../shared/kubernetes/resource.ts';
import type { AdmissionRequest } from '../../shared/review/request.ts';
import { builtInResource } from '../../shared/simulator/kinds.ts';
import type { Simulator } from '../../shared/simulator/simulator.ts';
import type { PassedOver } from '../report/format.ts';
import type { Manifest } from './manifests.ts';

/**
 * No rule matches `networking/v1` or `Ingres`, so such a manifest gets no verdict. It is not called
 * a mistake, since another release of Kubernetes may have the kind.
 */
export function doubtsAboutType(
  { kind, resource }: AdmissionRequest,
  { file, line }: Manifest,
  simulators: readonly Simulator[],
): PassedOver[] {
  if (resource) return [];
  const targets = simulators.flatMap(({ policies }) =>
    policies.flatMap(({ bound }) => bound.targets),
  );
  // The group of a custom kind has a dot, and is not one of Kubernetes' own.
  const mayBeCustom =
    kind.group.includes('.') &&
    !targets.some((target) => target.group === kind.group && builtInResource(target));
  if (mayBeCustom) return [];
  const reason = `no kind ${kind.kind} is known in ${apiVersionOf(kind)}; check the spelling of both`;
  return [{ file, line, reason, unjudged: true }];
}
