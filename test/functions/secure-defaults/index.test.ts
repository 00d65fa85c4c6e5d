import { expect, test } from 'vitest';
import podSecurity from '../../../functions/pod-security/index.ts';
import secureDefaults from '../../../functions/secure-defaults/index.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { pod } from '../../harness/objects.ts';
import { debugging, podWith, TEMPLATE_PATHS, workload } from '../../harness/workloads.ts';

const policy = testPolicy(secureDefaults);
const restricted = testPolicy(podSecurity, { params: { level: 'restricted' } });
const seccompProfile = { type: 'RuntimeDefault' };
const DROPPED = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };
const specAfter = async (object) => (await policy.create(object)).object.spec;

test.each(Object.keys(TEMPLATE_PATHS))('makes a plain %s restricted', async (kind) => {
  const plain = workload(kind, { initContainers: [{ name: 'setup', image: 'setup:1' }] });
  expect((await restricted.create(plain)).allowed).toBe(false);
  expect((await restricted.create((await policy.create(plain)).object)).messages).toEqual([]);
});

test('sets on the Pod what containers inherit', async () => {
  const { securityContext, containers } = await specAfter(pod('web'));
  expect(securityContext).toEqual({ runAsNonRoot: true, seccompProfile });
  expect(containers[0].securityContext).toEqual(DROPPED);
});

test('overrides nothing, and hides no choice of the Pod behind a default', async () => {
  const own = { allowPrivilegeEscalation: true, capabilities: { drop: ['NET_RAW'] } };
  const shared = { runAsNonRoot: false, seccompProfile: { type: 'Unconfined' } };
  const object = podWith({ securityContext: own }, { securityContext: shared });
  expect((await policy.create(object)).patch).toEqual([]);
});

test.each([
  [{ privileged: true }, {}],
  [{ capabilities: { add: ['ALL'] } }, { allowPrivilegeEscalation: false }],
  [{ capabilities: { add: ['all'] } }, { allowPrivilegeEscalation: false }],
  [
    { capabilities: { add: ['SYS_ADMIN'] } },
    { capabilities: { add: ['SYS_ADMIN'], drop: ['ALL'] } },
  ],
])('adds nothing that contradicts %j', async (securityContext, added) => {
  const { containers } = await specAfter(podWith({ securityContext }));
  expect(containers[0].securityContext).toEqual({ ...securityContext, ...added });
});

test('a container that asks for root can still start, and its neighbour is covered', async () => {
  const initContainers = [{ name: 'setup', securityContext: { runAsUser: 0 } }];
  const spec = await specAfter(pod('web', { initContainers }));
  const holders = [spec, ...spec.initContainers, ...spec.containers];
  expect(holders.map(({ securityContext }) => securityContext.runAsNonRoot)).toEqual([
    undefined,
    undefined,
    true,
  ]);
});

test('a seccomp annotation is not contradicted by the field', async () => {
  const annotations = { 'seccomp.security.alpha.kubernetes.io/pod': 'unconfined' };
  expect(JSON.stringify(await specAfter(pod({ annotations })))).not.toContain('seccompProfile');
});

test('a Windows Pod gets no Linux setting', async () => {
  expect((await policy.create(pod('web', { os: { name: 'windows' } }))).patch).toEqual([
    { op: 'add', path: '/spec/securityContext', value: { runAsNonRoot: true } },
  ]);
});

test('a debug container gets everything itself, since its Pod is frozen', async () => {
  const value = { runAsNonRoot: true, seccompProfile, ...DROPPED };
  expect((await policy.update(...debugging(pod('web')))).patch).toEqual([
    { op: 'add', path: '/spec/ephemeralContainers/0/securityContext', value },
  ]);
});

test('says which defaults a container goes without, and why', async () => {
  const { warnings } = await policy.create(
    podWith({ securityContext: { privileged: true, runAsUser: 0 } }),
  );
  const field = 'spec.containers[0].securityContext';
  expect(warnings).toEqual([
    `${field}.runAsNonRoot: gets no default, since container "app" asks for root`,
    `${field}.allowPrivilegeEscalation: gets no default, since container "app" is privileged`,
    `${field}.capabilities.drop: gets no default, since container "app" is privileged`,
  ]);
});

test('offline too, a root container from a later mutator gets what it would in a new Pod', async () => {
  const initContainers = [{ name: 'setup', securityContext: { runAsUser: 0 } }];
  const late = await specAfter(pod('web', { ...(await specAfter(pod('web'))), initContainers }));
  expect(late).toEqual(await specAfter(pod('web', { initContainers })));
});

test("offline too, its author's runAsNonRoot stays beside a root container", async () => {
  const object = podWith(
    { securityContext: { runAsUser: 0 } },
    { securityContext: { runAsNonRoot: true } },
  );
  expect((await specAfter(object)).securityContext.runAsNonRoot).toBe(true);
});

test('offline too, stored defaults give way to an update that contradicts them', async () => {
  const { object: stored } = await policy.create(workload('Deployment'));
  const updated = structuredClone(stored);
  updated.spec.template.spec.containers[0].securityContext.privileged = true;
  const { object } = await policy.update(stored, updated);
  expect(object.spec.template.spec.containers[0].securityContext).toEqual({ privileged: true });
});
