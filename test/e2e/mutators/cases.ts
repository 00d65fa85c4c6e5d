import { describe, expect, test, vi } from 'vitest';
import injectSidecar from '../../../functions/inject-sidecar/index.ts';
import { Deployment } from '../../../shared/index.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { AWKWARD_PODS } from '../../functions/inject-sidecar/awkward-pods.ts';
import { pod } from '../../harness/objects.ts';
import { debugging, podWith, workload } from '../../harness/workloads.ts';
import { ROLLOUT, selecting } from './rig.ts';

const ABSENT = { operator: 'DoesNotExist' };
const stored = { dryRun: false };
const saying = (words) => expect.arrayContaining([expect.stringContaining(words)]);
const app = (fields) => ({ containers: [{ name: 'app', image: 'app:1', ...fields }] });
const contextsOf = (spec) =>
  [spec, ...spec.containers].map(({ securityContext }) => securityContext ?? {});
const rollout = (name, podSpec) => ({
  ...workload('Deployment', podSpec, { name }),
  apiVersion: ROLLOUT.apiVersion,
  kind: ROLLOUT.kind,
});

export function cases(rig) {
  async function accepted(...request) {
    const answer = await rig.send(...request);
    expect(answer.accepted, answer.object.message).toBe(true);
    return answer;
  }
  async function apply(object, where, flags = []) {
    const args = ['apply', ...flags, '-n', where, '-o', 'json', '-f', '-'];
    const { code, stdout, stderr } = await rig.cluster.kubectl(args, { input: object });
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  }
  const late = (what, object) => {
    const { metadata } = object.spec.template ?? object;
    metadata.labels = { ...metadata.labels, late: what };
    return object;
  };

  describe('inject-sidecar', () => {
    test("shares a Pod's own resources where its request would pass them", async () => {
      const resources = { requests: { memory: '100Mi' } };
      const { object, warnings } = await accepted(podWith({ resources }, { resources }), 'apart');
      expect(object.spec).toMatchObject({ resources, initContainers: [{ name: 'shipper' }] });
      expect(object.spec.initContainers[0].resources).toEqual({});
      expect(warnings).toEqual(saying('spec.resources.requests.memory: leaves no room'));
    });

    test.each(AWKWARD_PODS)('leaves a Pod valid where it says $says', async (each) => {
      const { pod: written, params, serverNotices } = each;
      const { object: sent } = await accepted(written, 'plain');
      const { object, warnings } = await testPolicy(injectSidecar, { params }).create(sent);
      expect(warnings).toEqual(saying(each.says));
      await accepted(object, 'plain');

      const { initContainers = [], containers, volumes = params.volumes } = sent.spec;
      const spec = {
        ...sent.spec,
        volumes,
        initContainers: [{ ...params.containers[0], restartPolicy: 'Always' }, ...initContainers],
        containers: [{ volumeMounts: params.volumeMounts, ...containers[0] }],
      };
      expect((await rig.send({ ...sent, spec }, 'plain')).accepted).toBe(!serverNotices);
    });
  });

  describe('images', () => {
    test("one that is never pulled keeps its name, and Docker Hub's other name is mirrored", async () => {
      const containers = [
        { name: 'local', image: 'app:1', imagePullPolicy: 'Never' },
        { name: 'redis', image: 'registry-1.docker.io/bitnami/redis:7' },
      ];
      const { object, warnings } = await accepted(pod('web', { containers }), 'apart');
      expect(object.spec.containers.map(({ image }) => image)).toEqual([
        'app:1',
        'mirror.example/hub/bitnami/redis:7',
      ]);
      expect(warnings).toEqual(saying('its pull policy is Never'));
    });

    test("a template's placeholder passes, reaches its injector, and is judged in the Pod", async () => {
      const { object } = await accepted(workload('Deployment', app({ image: 'auto' })), 'judged');
      expect(object.spec.template.spec.containers[0].image).toBe('auto');
      const own = { initContainers: [{ name: 'shipper', image: 'istio/shipper:1' }] };
      const filled = await accepted(late('image', podWith({ image: 'auto' }, own)), 'judged');
      expect(filled.object.spec.containers[0].image).toBe('mirror.example/hub/istio/proxyv2:1');
      const unfilled = await rig.send(podWith({ image: 'auto' }, own), 'judged');
      expect(unfilled.object.message).toContain('"auto" in container "app" comes from');
    });
  });

  describe('secure-defaults', () => {
    const root = { name: 'setup', image: 'a:1', securityContext: { runAsUser: 0 } };
    const LATE = [
      ['root', { containers: [...app().containers, root] }],
      ['privileged', app({ securityContext: { privileged: true } })],
    ];

    test.each(LATE)(
      'a Pod that a later mutator makes %s ends as a new one would',
      async (what, spec) => {
        const fresh = contextsOf((await accepted(pod('web', spec), 'apart')).object.spec);
        const bare = await accepted(late(what, pod('web', app())), 'apart');
        expect(contextsOf(bare.object.spec)).toEqual(fresh);

        const deployment = late(what, workload('Deployment', app(), { name: `late-${what}` }));
        await accepted(deployment, 'apart', stored);
        const [made] = await rig.settled(deployment, 'apart');
        expect(contextsOf(made.spec)).toEqual(fresh);
      },
    );

    test("takes back nothing that the Pod's author stated", async () => {
      const securityContext = { runAsNonRoot: true };
      const { object } = await accepted(late('root', podWith({}, { securityContext })), 'apart');
      expect(object.spec.securityContext).toMatchObject(securityContext);

      const hardened = (more) =>
        workload('Deployment', { ...app(more), securityContext }, { name: 'hardened' });
      await apply(hardened(), 'apart');
      const { spec } = await apply(hardened({ securityContext: { runAsUser: 0 } }), 'apart');
      expect(spec.template.spec.securityContext).toMatchObject(securityContext);
    });

    const UPDATES = [
      ...LATE,
      ['windows', { ...app(), os: { name: 'windows' } }],
      ['admin', app({ securityContext: { capabilities: { add: ['CAP_SYS_ADMIN'] } } })],
    ];
    test.each(
      UPDATES.flatMap(([what, spec]) => [
        [what, 'client', spec, []],
        [what, 'server', spec, ['--server-side']],
      ]),
    )(
      'a template made %s by %s-side apply ends as a new one would',
      async (what, side, spec, flags) => {
        const manifest = (podSpec) => {
          const object = workload('Deployment', podSpec, { name: `${what}-${side}` });
          return { ...object, spec: { ...object.spec, replicas: 0 } };
        };
        const fresh = (await accepted(manifest(spec), 'apart')).object.spec.template;
        await apply(manifest(app()), 'apart', flags);
        const { template } = (await apply(manifest(spec), 'apart', flags)).spec;
        expect(contextsOf(template.spec)).toEqual(contextsOf(fresh.spec));
      },
    );

    test.each(LATE)('a template can be made %s again after a rollback', async (what, spec) => {
      const name = `undone-${what}`;
      const manifest = (podSpec) => workload('Deployment', podSpec, { name });
      const fresh = (await accepted(manifest(spec), 'apart')).object.spec.template.spec;
      for (const [at, podSpec] of [app(), spec].entries()) {
        await apply(manifest(podSpec), 'apart');
        await expect.poll(() => rig.podsOf(name, 'apart')).toHaveLength(at + 1);
      }
      const undo = ['rollout', 'undo', `deployment/${name}`, '-n', 'apart'];
      expect(await rig.cluster.kubectl(undo)).toMatchObject({ code: 0 });
      const { template } = (await apply(manifest(spec), 'apart')).spec;
      expect(contextsOf(template.spec)).toEqual(contextsOf(fresh));
    });

    test('a copy of a Pod can be made privileged', async () => {
      await accepted(pod('copied', app()), 'apart', stored);
      const copy = 'debug copied -n apart --copy-to=copy --container=app --image=app:1';
      const answer = await rig.cluster.kubectl([...copy.split(' '), '--profile=sysadmin']);
      expect(answer.code, answer.stderr).toBe(0);
    });

    test('a debug container that asks for root can start under the default', async () => {
      const { object: running } = await accepted(pod('debugged'), 'apart', stored);
      const [, debugged] = debugging(running, { securityContext: { runAsUser: 0 } });
      const { object } = await accepted(debugged, 'apart', {
        method: 'PUT',
        below: '/ephemeralcontainers',
      });
      expect(object.spec.securityContext.runAsNonRoot).toBe(true);
      expect(object.spec.ephemeralContainers[0].securityContext.runAsNonRoot).toBe(false);
    });
  });

  describe('default-labels', () => {
    test.each(['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job'])(
      'a %s whose selector rules the label out keeps its one Pod',
      async (kind) => {
        const object = selecting(workload(kind), ABSENT);
        const { warnings } = await accepted(object, 'apart', stored);
        expect(warnings).toEqual(saying("the workload's selector would no longer match"));
        const [made] = await rig.settled(object, 'apart');
        expect(made.metadata.labels).not.toHaveProperty('team');
      },
    );

    test('a label that a scheduling rule would then name twice is left out', async () => {
      const rule = {
        maxSkew: 1,
        topologyKey: 'zone',
        whenUnsatisfiable: 'DoNotSchedule',
        matchLabelKeys: ['team'],
        labelSelector: { matchExpressions: [{ key: 'team', operator: 'Exists' }] },
      };
      const spec = { topologySpreadConstraints: [rule] };
      const labelled = pod({ name: 'web', labels: { team: 'platform' } }, spec);
      expect((await rig.send(labelled, 'plain')).object.message).toContain('exists in both');
      const { warnings } = await accepted(pod('web', spec), 'apart');
      expect(warnings).toEqual(saying('in both matchLabelKeys and its labelSelector'));
    });

    test('without readOwners, workloads from before the label settle too', async () => {
      const older = ['Deployment', 'StatefulSet'].map((kind) => {
        const object = selecting(workload(kind, {}, { name: kind.toLowerCase() }), ABSENT);
        const parallel = kind === 'StatefulSet' && { podManagementPolicy: 'Parallel' };
        return { ...object, spec: { ...object.spec, ...parallel } };
      });
      for (const each of older) await accepted(each, 'oldest', stored);
      for (const each of older) await rig.settled(each, 'oldest');
      await rig.turnOn('apart', 'oldest');
      await expect
        .poll(async () => (await rig.send(pod('web'), 'oldest')).object.metadata.labels)
        .toEqual({ team: 'platform' });
      for (const each of older) {
        const scale = ['scale', each.kind, each.metadata.name, '-n', 'oldest', '--replicas=3'];
        expect(await rig.cluster.kubectl(scale)).toMatchObject({ code: 0 });
        await vi.waitFor(() => rig.settled(each, 'oldest', 3), 60_000);
      }
    });

    test('with readOwners, a Deployment from before the label can grow', async () => {
      const [ruledOut, ordinary] = [
        selecting(workload('Deployment', {}, { name: 'ruled-out' }), ABSENT),
        workload('Deployment', {}, { name: 'ordinary' }),
      ];
      for (const each of [ruledOut, ordinary]) await accepted(each, 'older', stored);
      for (const each of [ruledOut, ordinary]) await rig.settled(each, 'older');
      await rig.turnOn('reading', 'older');
      await expect
        .poll(async () => (await rig.send(pod('web'), 'older')).object.metadata.labels)
        .toEqual({ team: 'platform' });
      async function teamsAfterGrowing(object) {
        const at = { name: object.metadata.name, namespace: 'older' };
        await rig.cluster.client.patch(Deployment, at, { spec: { replicas: 2 } });
        return (await rig.settled(object, 'older', 2)).flatMap(
          ({ metadata }) => metadata.labels.team ?? [],
        );
      }
      expect(await teamsAfterGrowing(ruledOut)).toEqual([]);
      expect(await teamsAfterGrowing(ordinary)).toEqual(['platform']);
    });
  });

  describe("a user's own pod mutator", () => {
    test('adds no label that the selector rules out, in the template or the Pod', async () => {
      const object = selecting(workload('Deployment'), { operator: 'NotIn', values: ['platform'] });
      const { warnings } = await accepted(object, 'own', stored);
      expect(warnings).toEqual(saying('spec.template.metadata.labels["team"]: is left as it is'));
      const [made] = await rig.settled(object, 'own');
      expect(made.metadata.labels).not.toHaveProperty('team');
      expect(made.spec.containers[0].securityContext).toEqual({ readOnlyRootFilesystem: true });
    });

    test.each([
      ['client', []],
      ['server', ['--server-side']],
    ])('has its stale defaults taken back on %s-side apply, and no others', async (name, flags) => {
      const manifest = (podSpec) => workload('Deployment', podSpec, { name });
      const fresh = async (podSpec) =>
        (await accepted(manifest(podSpec), 'own')).object.spec.template;
      const steps = [app(), app({ image: 'app:2' }), { ...app(), os: { name: 'windows' } }];
      const expected = await Promise.all(steps.map(fresh));
      for (const [at, podSpec] of steps.entries()) {
        expect((await apply(manifest(podSpec), 'own', flags)).spec.template).toEqual(expected[at]);
      }
    });
  });

  describe('a kind among workloadKinds', () => {
    test.each([
      ['an ordinary', (object) => object],
      ['a demanding', (object) => selecting(object, ABSENT)],
    ])('with %s selector gets what a Deployment gets', async (_, shape) => {
      const outcome = async (object) => {
        const { object: result, warnings } = await accepted(shape(object), 'apart');
        const { metadata, spec } = result.spec.template;
        const [{ image }] = spec.containers;
        const { labels } = result.metadata;
        return [
          labels,
          metadata.annotations,
          contextsOf(spec),
          image,
          spec.initContainers,
          warnings.map((warning) => warning.replace(`(${object.kind} `, '(')),
        ];
      };
      const custom = await outcome(rollout('web', app()));
      expect(custom).toEqual(await outcome(workload('Deployment', app(), { name: 'web' })));
      expect(custom[0]).toEqual({ team: 'platform' });
    });

    test("gives its Pods the sidecar and the mirror, and its template's images are judged", async () => {
      const { template } = (await accepted(rollout('web', app()), 'apart')).object.spec;
      const { object } = await accepted(
        pod({ ...template.metadata, name: 'web' }, template.spec),
        'apart',
      );
      expect(object.spec).toMatchObject({
        initContainers: [{ name: 'shipper' }],
        containers: [{ image: 'mirror.example/hub/library/app:1' }],
      });
      expect((await rig.send(rollout('web', app()), 'judged')).object.message).toContain(
        'spec.template.spec.containers[0].image: "app:1"',
      );
      await accepted(rollout('web', app({ image: undefined })), 'judged');
    });

    test('can be made privileged over its stored defaults', async () => {
      const { object } = await accepted(rollout('edited', app()), 'apart', stored);
      object.spec.template.spec.containers[0].securityContext.privileged = true;
      const { spec } = (await accepted(object, 'apart', { method: 'PUT' })).object;
      expect(spec.template.spec.containers[0].securityContext).toEqual({ privileged: true });
    });
  });
}
