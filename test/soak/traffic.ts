import fc from 'fast-check';
import { reviewFor } from '../../shared/review/request-for.ts';
import { pod } from '../harness/objects.ts';
import { FROZEN_NAMESPACE, OWN_IMAGE, TARGETS } from './expected.ts';

const weighted = (weights) =>
  fc.oneof(
    ...Object.entries(weights).map(([value, weight]) => ({
      arbitrary: fc.constant(value),
      weight,
    })),
  );

/** Seeded calls: which function, what the Pod is like, and whether the caller is a stranger. */
export function traffic(count, seed) {
  const call = fc.record({
    target: fc.constantFrom(...TARGETS),
    prefix: weighted({ kuku: 600, web: 360, throw: 34, spin: 2, hang: 2, late: 2 }),
    namespace: fc.constantFrom('default', FROZEN_NAMESPACE),
    labelled: fc.boolean(),
    image: fc.constantFrom(OWN_IMAGE, 'nginx:1.29'),
    caller: weighted({ cluster: 99, stranger: 1 }),
  });
  return fc
    .sample(fc.noBias(call), { numRuns: count, seed })
    .map((drawn, at) => ({ ...drawn, name: `${drawn.prefix}-${at}` }));
}

// What an API server fills in before it calls any webhook.
const CONTAINER_DEFAULTS = {
  imagePullPolicy: 'IfNotPresent',
  resources: {},
  terminationMessagePath: '/dev/termination-log',
  terminationMessagePolicy: 'File',
};
const POD_DEFAULTS = {
  dnsPolicy: 'ClusterFirst',
  enableServiceLinks: true,
  restartPolicy: 'Always',
  schedulerName: 'default-scheduler',
  securityContext: {},
  terminationGracePeriodSeconds: 30,
};

export function reviewOf({ name, namespace, labelled, image }) {
  const metadata = { name, namespace, ...(labelled && { labels: { team: 'own' } }) };
  const containers = [{ name: 'app', image, ...CONTAINER_DEFAULTS }];
  return reviewFor(pod(metadata, { containers, ...POD_DEFAULTS }));
}
