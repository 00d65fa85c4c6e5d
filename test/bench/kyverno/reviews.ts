import { Pod } from '../../../shared/index.ts';
import { reviewFor } from '../../../shared/review/request-for.ts';
import { pod } from '../../harness/objects.ts';

const POD_BYTES = 2000;

/** Filled up with environment variables. */
function reviewOf(container, count = 1) {
  const metadata = { name: 'web', namespace: 'shop', labels: { 'app.kubernetes.io/name': 'web' } };
  const app = {
    image: 'eu.foo.io/shop/web:1.4.2',
    ports: [{ containerPort: 8080, protocol: 'TCP' }],
    resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '256Mi' } },
    readinessProbe: { httpGet: { path: '/ready', port: 8080 } },
    ...container,
  };
  const containers = Array.from({ length: count }, (_, at) => ({
    ...app,
    name: `app-${at}`,
    env: [],
  }));
  const object = pod(metadata, { containers, volumes: [{ name: 'tmp', emptyDir: {} }] });
  for (let at = 0; JSON.stringify(object).length < POD_BYTES; at++) {
    object.spec.containers[0].env.push({ name: `SETTING_${at}`, value: `value-${at}` });
  }
  return reviewFor(object, { resources: [Pod] });
}

const securityContext = {
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  runAsNonRoot: true,
  seccompProfile: { type: 'RuntimeDefault' },
  capabilities: { drop: ['ALL', 'NET_RAW'] },
};

export const REVIEWS = [
  { name: 'a hardened Pod', review: reviewOf({ securityContext }), allowed: true },
  {
    name: 'a hardened Pod of three containers',
    review: reviewOf({ securityContext }, 3),
    allowed: true,
  },
  { name: 'a Pod without a security context', review: reviewOf(), allowed: false },
];
