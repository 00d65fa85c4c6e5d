// Where a sidecar can run within a Pod's own terms, it is made to.
import type { Container, ResourceRequirements } from 'kubernetes-types/core/v1.js';
import { ownValue, type PodSpec, parseQuantity } from '../../shared/index.ts';

type Warn = (message: string) => void;

const DEFAULT_GRACE_SECONDS = 30;

export function fitToPod(sidecars: Container[], spec: PodSpec, warn: Warn): void {
  for (const sidecar of sidecars) {
    const note: Warn = (change) => warn(`sidecar ${JSON.stringify(sidecar.name)} ${change}`);
    allowRoot(sidecar, spec);
    fitResizePolicy(sidecar, spec, note);
    fitSleeps(sidecar, spec, note);
  }
  const names = sidecars.flatMap(({ resources }) =>
    Object.keys({ ...resources?.requests, ...resources?.limits }),
  );
  for (const name of new Set(names)) fitResource(sidecars, spec, { name, warn });
}

/** Under a Pod's `runAsNonRoot` the kubelet would refuse to start it, and so the whole Pod. */
function allowRoot(sidecar: Container, { securityContext: pod }: PodSpec) {
  const own = sidecar.securityContext;
  const inheritsBoth = own?.runAsUser === undefined && pod?.runAsUser === 0 && pod.runAsNonRoot;
  if (own?.runAsUser === 0 || inheritsBoth)
    sidecar.securityContext = { runAsNonRoot: false, ...own };
}

function fitResizePolicy(sidecar: Container, { restartPolicy }: PodSpec, note: Warn) {
  const restarts = sidecar.resizePolicy?.some((each) => each.restartPolicy === 'RestartContainer');
  if (restartPolicy !== 'Never' || !restarts) return;
  sidecar.resizePolicy = undefined;
  note("goes without its resizePolicy, since the Pod's restartPolicy is Never");
}

function fitSleeps({ lifecycle }: Container, spec: PodSpec, note: Warn) {
  const grace = spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
  // The API server turns a negative period into one second.
  const seconds = grace < 0 ? 1 : grace;
  for (const hook of ['postStart', 'preStop'] as const) {
    if (!lifecycle || (lifecycle[hook]?.sleep?.seconds ?? 0) <= seconds) continue;
    lifecycle[hook] = seconds > 0 ? { sleep: { seconds } } : undefined;
    note(`sleeps ${seconds} s in ${hook}, since the Pod's grace period allows no more`);
  }
}

/** A Pod's own `resources` cap its containers'. A sidecar that would pass them shares them instead. */
function fitResource(
  sidecars: Container[],
  spec: PodSpec,
  { name, warn }: { name: string; warn: Warn },
) {
  const ceiling = amountOf(spec.resources?.limits, name);
  let room = roomIn(spec, name);
  if (room === undefined) return;
  for (const { name: sidecar, resources = {} } of sidecars) {
    const note = (side: string) =>
      warn(
        `spec.resources.${side}.${name}: leaves no room for that of sidecar ${JSON.stringify(sidecar)}, which shares the Pod's instead; raise it to give the sidecar its own`,
      );
    if (ceiling !== undefined && (amountOf(resources.limits, name) ?? 0n) > ceiling) {
      delete resources.limits?.[name];
      note('limits');
    }
    if (requestOf(resources, name) > room) {
      dropRequest(resources, name);
      note('requests');
    }
    room -= requestOf(resources, name);
  }
}

function dropRequest(resources: ResourceRequirements, name: string) {
  // A request for huge pages has to equal its limit.
  if (name.startsWith('hugepages-')) delete resources.limits?.[name];
  // Without a request, the limit would become one.
  if (resources.limits?.[name] === undefined) delete resources.requests?.[name];
  else resources.requests = { ...resources.requests, [name]: '0' };
}

/** `undefined` if the Pod as a whole sets no bound. */
function roomIn(spec: PodSpec, name: string): bigint | undefined {
  const used = peakRequest(spec, name);
  const limit = amountOf(spec.resources?.limits, name);
  // Under a limit alone, the API server makes the containers' sum the Pod's request.
  const implied = limit !== undefined && used > 0n ? used : limit;
  const budget = amountOf(spec.resources?.requests, name) ?? implied;
  if (budget === undefined) return undefined;
  return budget > used ? budget - used : 0n;
}

/** An init container runs beside the sidecars before it, and the containers beside all of them. */
function peakRequest({ initContainers, containers }: PodSpec, name: string): bigint {
  let running = 0n;
  let peak = 0n;
  for (const { resources, restartPolicy } of initContainers ?? []) {
    const withIt = running + requestOf(resources, name);
    if (restartPolicy === 'Always') running = withIt;
    if (withIt > peak) peak = withIt;
  }
  for (const { resources } of containers ?? []) running += requestOf(resources, name);
  return running > peak ? running : peak;
}

function requestOf(resources: ResourceRequirements | undefined, name: string): bigint {
  return amountOf(resources?.requests, name) ?? amountOf(resources?.limits, name) ?? 0n;
}

function amountOf(amounts: ResourceRequirements['limits'], name: string): bigint | undefined {
  const amount = ownValue(amounts, name);
  return amount === undefined ? undefined : parseQuantity(amount);
}
