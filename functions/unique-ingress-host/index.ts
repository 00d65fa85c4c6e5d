import * as z from 'zod/mini';
import {
  defineValidator,
  Ingress,
  type ObjectOf,
  type ValidateContext,
} from '../../shared/index.ts';
import { classesOf, type Holder, hostsOf, readClaims } from './claims.ts';

const flag = (description: string) => z._default(z.boolean(), false).check(z.describe(description));

const params = z
  .strictObject({
    allowSameNamespace: flag(
      "Let the Ingresses of one namespace share a host, as canaries and cert-manager's HTTP-01 solver do.",
    ),
    perIngressClass: flag(
      'Let Ingresses of different classes share a host. One that names no class clashes with all.',
    ),
    holdWhileTerminating: flag(
      'Keep a host taken until an Ingress that is being deleted has gone.',
    ),
  })
  .check(z.meta({ examples: [{ allowSameNamespace: true }] }));

type Context = ValidateContext<ObjectOf<typeof Ingress>, z.output<typeof params>>;

/** An Ingress can have tens of thousands of hosts. */
const MAX_LOGGED_HOSTS = 20;

export default defineValidator({
  description: 'Refuses an Ingress that claims a host that another Ingress already has.',
  on: [Ingress],
  access: [{ resource: Ingress, verbs: ['list'] }],
  params,
  ignoresFinalizers: true,
  namesObjectInWarnings: true,
  async validate(context) {
    const { object, oldObject, name, namespace, params, cluster, skip, log } = context;
    // Only an audit presents a stored Ingress as a new one.
    if (!oldObject && object.metadata.deletionTimestamp && !params.holdWhileTerminating) {
      return skip('the Ingress is being deleted, and holds no host');
    }
    const [classes = [], oldClasses = []] = params.perIngressClass
      ? [object, oldObject].map(classesOf)
      : [];
    // A host that it has already is not claimed again, so an old clash blocks no update.
    const kept = new Set(reachesFurther(classes, oldClasses) ? [] : hostsOf(oldObject));
    const hosts = hostsOf(object).map((host) => (kept.has(host) ? undefined : host));
    if (!hosts.some(Boolean)) return;

    const claims = await (cluster.once?.(readClaims) ?? readClaims(cluster, new Set(hosts)));
    const isRival = (other: Holder) =>
      other.namespace !== namespace || (other.name !== name && !params.allowSameNamespace);
    const clashes = hosts.flatMap((host, at) => {
      const rivals = host ? claims.holdersOf(host, classes).filter(isRival) : [];
      const holder = rivals.find(({ terminating }) => !terminating) ?? rivals[0];
      return holder ? { at, host, holder } : [];
    });
    for (const clash of clashes) tellRequester(context, clash);
    for (const { host, holder } of clashes.slice(0, MAX_LOGGED_HOSTS)) {
      log('the host is taken', { host, holder: `${holder.namespace}/${holder.name}` });
    }
  },
});

function tellRequester(
  { namespace, params, deny, warn }: Context,
  { at, host, holder }: { at: number; host?: string; holder: Holder },
): void {
  // The requester may have no right to know what is in other namespaces.
  const who =
    holder.namespace === namespace
      ? `the Ingress ${JSON.stringify(holder.name)}`
      : 'an Ingress in another namespace';
  const [field, quoted] = [`spec.rules[${at}].host`, JSON.stringify(host)];
  if (holder.terminating && !params.holdWhileTerminating) {
    warn(`${field}: ${quoted} may still be served for ${who}, which is being deleted`);
  } else {
    deny(field, `${quoted} is taken by ${who}; choose another host, or remove it there first`);
  }
}

/** Whether an update brings an Ingress before a controller that did not serve it. None means all. */
function reachesFurther(classes: readonly string[], before: readonly string[]): boolean {
  if (before.length === 0) return false;
  return classes.length === 0 || classes.some((one) => !before.includes(one));
}
