import { type ClusterReader, Ingress, type ObjectOf } from '../../shared/index.ts';

type AnyIngress = ObjectOf<typeof Ingress>;

/** An Ingress that has a host. */
export interface Holder {
  readonly namespace?: string;
  readonly name?: string;
  readonly classes: readonly string[];
  readonly terminating: boolean;
}

export function hostsOf(ingress: AnyIngress | undefined): (string | undefined)[] {
  return (ingress?.spec?.rules ?? []).map(({ host }) => host || undefined);
}

/** Controllers differ on whether the field or the older annotation wins, so both count. */
export function classesOf(ingress: AnyIngress | undefined): string[] {
  const annotation = ingress?.metadata.annotations?.['kubernetes.io/ingress.class'];
  // No IngressClass has a longer name, and an annotation can be far longer.
  const named = [ingress?.spec?.ingressClassName, annotation?.slice(0, 254)];
  return named.flatMap((name) => name || []);
}

/** Those of a host's holders that stand for all of them, or of all that have one class. */
type Samples = Map<string, Holder[]>;

const ANY_CLASS = 'any';
const NO_CLASS = 'none';

/** Who has which host. A lookup takes the same time however many Ingresses share the host. */
export class Claims {
  /** A host with one holder, as nearly all are, takes no more memory than its entry. */
  readonly #byHost = new Map<string, Holder | Samples>();

  add(host: string, holder: Holder): void {
    const known = this.#byHost.get(host) ?? holder;
    this.#byHost.set(host, known === holder ? holder : sampled(samplesOf(known), holder));
  }

  /** Without `classes`, in any. An Ingress that names none may be served by any controller. */
  holdersOf(host: string, classes: readonly string[]): Holder[] {
    const known = this.#byHost.get(host);
    if (!known) return [];
    const samples = samplesOf(known);
    const keys = classes.length > 0 ? [NO_CLASS, ...classes.map(keyOf)] : [ANY_CLASS];
    return keys.flatMap((key) => samples.get(key) ?? []);
  }
}

const keyOf = (ingressClass: string) => `class ${ingressClass}`;

const samplesOf = (known: Holder | Samples): Samples =>
  known instanceof Map ? known : sampled(new Map(), known);

/** Two from a namespace and one from another hold a rival for whoever has one at all. */
function sampled(samples: Samples, holder: Holder): Samples {
  const own = holder.classes.length > 0 ? holder.classes.map(keyOf) : [NO_CLASS];
  for (const key of new Set([ANY_CLASS, ...own])) {
    const kept = samples.get(key) ?? [];
    const alike = kept.filter(({ terminating }) => terminating === holder.terminating);
    const adds =
      alike.length < 2 ||
      alike.every(
        (one) => one.namespace === alike[0]?.namespace && one.namespace !== holder.namespace,
      );
    if (adds && !kept.includes(holder)) samples.set(key, [...kept, holder]);
  }
  return samples;
}

/** Reads every Ingress, a page at a time, and keeps the hosts that are `wanted`, or all. */
export async function readClaims(
  cluster: ClusterReader,
  wanted?: ReadonlySet<string | undefined>,
): Promise<Claims> {
  const claims = new Claims();
  for await (const page of cluster.pages(Ingress)) {
    for (const ingress of page) {
      const { namespace, name, deletionTimestamp } = ingress.metadata;
      const terminating = Boolean(deletionTimestamp);
      const holder = { namespace, name, classes: classesOf(ingress), terminating };
      for (const host of hostsOf(ingress)) {
        if (host && (wanted?.has(host) ?? true)) claims.add(host, holder);
      }
    }
  }
  return claims;
}
