import type { ResourceRequirements } from 'kubernetes-types/core/v1.js';
import * as z from 'zod/mini';
import {
  definePodValidator,
  isPlaceholderImage,
  isQualifiedName,
  ownValue,
  type PodContainer,
  type PodView,
  parseQuantity,
  quantity,
} from '../../shared/index.ts';

type Side = 'requests' | 'limits';
type Quantity = z.output<typeof quantity>;

/** For these the kubelet reads zero as "none stated", so a limit of zero is no limit. */
const NATIVE = ['cpu', 'memory', 'ephemeral-storage'];

const resourceName = z
  .string()
  .check(
    z.refine(
      (name) => NATIVE.includes(name) || (isQualifiedName(name) && /^hugepages-|\//.test(name)),
      `must be ${NATIVE.join(', ')}, hugepages-<size> or a name such as nvidia.com/gpu`,
    ),
  );

export default definePodValidator({
  description: "Caps each container's requests and limits, and can require them.",
  params: z
    .strictObject({
      max: z
        ._default(z.record(resourceName, quantity), {})
        .check(
          z.describe(
            'The largest request or limit, by resource. A container that states none passes, unless `requireLimits` names the resource.',
          ),
        ),
      requireRequests: z
        ._default(z.array(resourceName), [])
        .check(
          z.describe(
            'Resources that need a request. A limit counts too, because the request defaults to it.',
          ),
        ),
      requireLimits: z
        ._default(z.array(resourceName), [])
        .check(z.describe("Resources that need a limit, the container's own or the Pod's.")),
    })
    .check(
      z.refine(
        (rules) => Object.values(rules).some((rule) => Object.keys(rule).length > 0),
        'would allow everything; set max, requireRequests or requireLimits',
      ),
      z.meta({
        examples: [
          { max: { cpu: 4, memory: '8Gi' }, requireRequests: ['cpu'], requireLimits: ['memory'] },
        ],
      }),
    ),
  bounded: true,
  ignoresFinalizers: true,
  validate({ pod, object, params, deny }) {
    // Kubernetes allows a debug container no resources.
    const containers = pod.containers.filter(({ list }) => list !== 'ephemeralContainers');
    // What fills in a placeholder's image fills in its resources too.
    const written = containers.filter(
      ({ container }) => !isPlaceholderImage(container.image, object),
    );
    const found = [
      ...Object.entries(params.max).flatMap(([name, max]) => [
        ...excesses(pod, containers, { side: 'requests', name, max }),
        ...excesses(pod, containers, { side: 'limits', name, max }),
      ]),
      ...params.requireRequests.flatMap((name) => omissions(pod, written, 'requests', name)),
      ...params.requireLimits.flatMap((name) => omissions(pod, written, 'limits', name)),
    ];
    for (const { field, message } of found) deny(field, message);
  },
});

function excesses(
  pod: PodView,
  containers: PodContainer[],
  { side, name, max }: { side: Side; name: string; max: Quantity },
) {
  const holders = containers.map(({ container: { resources }, field, label }) => ({
    resources,
    field,
    label,
  }));
  // What the Pod states is all that bounds a container that states nothing.
  if (holders.some(({ resources }) => !states(resources, side, name))) {
    holders.push({ resources: pod.spec.resources, field: pod.specField, label: 'the Pod' });
  }
  return holders.flatMap(({ resources, field, label }) => {
    const value = stated(resources, side, name);
    if (value === undefined) return [];
    const size = parseQuantity(value);
    if (size !== undefined && size <= (parseQuantity(max) ?? 0n)) return [];
    const problem = size === undefined ? 'is not a quantity' : 'is too much';
    return {
      field: fieldOf(field, side, name),
      message: `${JSON.stringify(String(value))} in ${label} ${problem}; set it to at most ${max}`,
    };
  });
}

function omissions(pod: PodView, containers: PodContainer[], side: Side, name: string) {
  if (states(pod.spec.resources, side, name)) return [];
  return containers.flatMap(({ container: { resources }, field, label }) => {
    if (states(resources, side, name)) return [];
    const isZero = effective(resources, side, name) !== undefined;
    return {
      field: fieldOf(field, side, name),
      message: isZero
        ? `is 0 in ${label}, which counts as not set; set it above 0`
        : `is not set in ${label}; set it`,
    };
  });
}

function states(resources: ResourceRequirements | undefined, side: Side, name: string): boolean {
  const value = effective(resources, side, name);
  return value !== undefined && !(NATIVE.includes(name) && parseQuantity(value) === 0n);
}

/** A request defaults to the limit in a Pod, but not yet in a template. */
function effective(resources: ResourceRequirements | undefined, side: Side, name: string) {
  return stated(resources, side, name) ?? stated(resources, 'limits', name);
}

function stated(resources: ResourceRequirements | undefined, side: Side, name: string) {
  const value = ownValue<Quantity | null>(resources?.[side] ?? undefined, name);
  // The API server reads `cpu:` with nothing after it as zero.
  return value === null ? 0 : value;
}

function fieldOf(holder: string, side: Side, name: string): string {
  return `${holder}.resources.${side}${name.includes('/') ? `["${name}"]` : `.${name}`}`;
}
