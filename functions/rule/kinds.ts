import * as z from 'zod/mini';
import { isSameKind, kindOf, type Resource } from '../../shared/kubernetes/resource.ts';
import { HorizontalPodAutoscaler, Job, Pod } from '../../shared/kubernetes/resources.ts';
import { builtInResource, builtInResources, cannotBeServed } from '../../shared/simulator/kinds.ts';

const text = z.string().check(z.minLength(1));

const FORMS =
  "is not one of Kubernetes' kinds; write Service or apps/v1/Deployment, or for a custom kind example.com/v1/Widget";

export const kindSchema = z.union([
  z.string().check(z.refine((written) => resourceOf(written) !== undefined, FORMS)),
  z.strictObject({ apiVersion: text, kind: text, plural: text }),
]);

type Kind = string | { apiVersion: string; kind: string; plural: string };

export function resourceOf(written: Kind): Resource | undefined {
  if (typeof written !== 'string')
    return { ...kindOf(written), plural: written.plural, scope: '*' };
  const slash = written.lastIndexOf('/');
  const kind = written.slice(slash + 1);
  const usual = kind === HorizontalPodAutoscaler.kind ? HorizontalPodAutoscaler.version : 'v1';
  if (slash < 0) {
    const found = builtInResources().find((one) => one.kind === kind);
    return found && withFacts({ ...found, version: usual });
  }
  const type = kindOf({ apiVersion: written.slice(0, slash), kind });
  const known = builtInResource(type);
  // A rule for a version that is not served would never be called.
  if (known) return ['v1', usual].includes(type.version) ? withFacts(known) : undefined;
  // Without a plural, the webhook picks the kind out of its group.
  return cannotBeServed(type) ? undefined : { ...type, plural: '*', scope: '*' };
}

/** These two know that they cannot be edited once they exist. */
function withFacts(resource: Resource): Resource {
  return [Pod, Job].find((one) => isSameKind(one, resource)) ?? resource;
}
