import { beforeAll, describe, expect, test } from 'vitest';
import { pod as podOf } from '../../harness/objects.ts';
import { TEMPLATE_PATHS, workload } from '../../harness/workloads.ts';
import { selecting } from './rig.ts';
import { dice, podsFrom, removeCause } from './schema-pods.ts';

const DENSE_PODS = 150;
const WORKLOADS = 56;
const MOST_DRAWS = 200;
const MOST_REPAIRS = 25;
const stored = { dryRun: false };

const containersOf = (spec) =>
  [spec.initContainers, spec.containers, spec.ephemeralContainers].flatMap((list) => list ?? []);

/** Why a kubelet would not start these containers, as far as their spec shows. */
function refusalsOf(spec) {
  const refusals = containersOf(spec).filter(({ securityContext }) => {
    const { runAsNonRoot, runAsUser, windowsOptions } = {
      ...spec.securityContext,
      ...securityContext,
    };
    const user =
      windowsOptions?.runAsUserName ?? spec.securityContext?.windowsOptions?.runAsUserName;
    return runAsNonRoot && (runAsUser === 0 || user === 'ContainerAdministrator');
  });
  const running = [
    ...spec.containers,
    ...(spec.initContainers ?? []).filter((each) => each.restartPolicy === 'Always'),
  ];
  const sockets = running.flatMap(({ ports = [] }) =>
    ports.map((port) => `${port.containerPort}/${port.protocol ?? 'TCP'}`),
  );
  return [
    ...refusals.map(({ name }) => `root in ${name}`),
    ...sockets.filter((each, at) => sockets.indexOf(each) < at),
  ];
}

/** Each mutator has done its work on the Pod, or a warning says why not. Gives the reasons seen. */
function expectMutatedOrWarned(before, { object: after, warnings }, about) {
  const { metadata, spec } = after;
  const heldBack = [];
  function expectEither(done, words) {
    if (done) return;
    expect(warnings.join('\n'), about).toMatch(words);
    heldBack.push(words.source);
  }
  expectEither(metadata.labels?.team, /labels\["team"\]: is left as it is/);
  const injected = spec.initContainers?.some(
    ({ name, restartPolicy }) => name === 'shipper' && restartPolicy === 'Always',
  );
  expectEither(injected, /gets no sidecar, since|has a sidecar's name/);
  for (const { name, image, securityContext } of containersOf(spec)) {
    const effective = { ...spec.securityContext, ...securityContext };
    expectEither(/^(mirror\.example|ghcr\.io)\//.test(image), /is not mirrored, since/);
    expectEither(effective.runAsNonRoot !== undefined, /runAsNonRoot: gets no default/);
    if (spec.os?.name !== 'windows') {
      expectEither(effective.seccompProfile, /seccompProfile: gets no default/);
      expectEither(effective.allowPrivilegeEscalation !== undefined, /Escalation: gets no default/);
      expectEither(effective.capabilities?.drop, /drop: gets no default/);
    }
    const written = containersOf(before.spec).find((each) => each.name === name);
    if (written?.imagePullPolicy === 'Never') expect(image, about).toBe(written.image);
  }
  if (refusalsOf(before.spec).length === 0) expect(refusalsOf(spec), about).toEqual([]);
  return heldBack;
}

export function property(rig) {
  describe("with Pods drawn from the server's own schema", () => {
    const random = dice();
    const valid = [];
    const covered = new Set();
    let pods;
    let made = 0;

    /** A debug container can only be added to a stored Pod. The warnings are those of both steps. */
    async function submit(pod, where) {
      const { ephemeralContainers, ...spec } = pod.spec;
      if (!ephemeralContainers?.length) return rig.send(pod, where);
      const metadata = { ...pod.metadata, name: `debugged-${made++}` };
      const created = await rig.send({ ...pod, metadata, spec }, where, stored);
      if (!created.accepted) return created;
      const debugged = { ...created.object, spec: { ...created.object.spec, ephemeralContainers } };
      const answer = await rig.send(debugged, where, {
        method: 'PUT',
        below: '/ephemeralcontainers',
      });
      return { ...answer, warnings: [...created.warnings, ...answer.warnings] };
    }

    /** Cuts a Pod down to what the server accepts with no mutator, and gives what it would store. */
    async function repair(pod, isStillWanted) {
      for (let repairs = 0; repairs < MOST_REPAIRS && isStillWanted(); repairs++) {
        const { accepted, object } = await submit(pod, 'plain');
        if (accepted) return object;
        if (!removeCause(pod, object)) break;
      }
      return undefined;
    }

    async function offer(pod, field) {
      const holdsField = ({ spec }) => !field || pods.fieldsIn(spec).includes(field);
      const plain = await repair(pod, () => holdsField(pod));
      // The server leaves out a `false`, and drops a field whose feature is off.
      if (!plain || !holdsField(plain)) return;
      const kept = new Set(pods.fieldsIn(plain.spec));
      for (const each of pods.fieldsIn(pod.spec)) if (kept.has(each)) covered.add(each);
      valid.push({ pod, plain });
    }

    beforeAll(async () => {
      const call = { method: 'GET', path: '/openapi/v3/api/v1' };
      const { body } = await rig.cluster.transport(call, AbortSignal.timeout(60_000));
      pods = podsFrom(JSON.parse(body).components.schemas, random);
      while (valid.length < DENSE_PODS) await offer(pods.draw(undefined, 12));
      for (const field of pods.fields) {
        for (let draws = 0; draws < MOST_DRAWS && !covered.has(field); draws++) {
          await offer(pods.draw(field, random.one([2, 8])), field);
        }
      }
    });

    test('every field of the Pod spec is in one that the server accepts', () => {
      expect(pods.fields.length).toBeGreaterThan(400);
      expect(pods.fields.filter((field) => !covered.has(field))).toEqual([]);
    });

    test.each(['apart', 'bundled'])(
      'each is accepted by the mutators, %s, and is mutated or told why not',
      async (where) => {
        const reasons = new Set();
        for (const { pod, plain } of valid) {
          const answer = await submit(pod, where);
          const about = `${JSON.stringify(pod)}\n${answer.object.message ?? ''}`;
          expect(answer.accepted, about).toBe(true);
          for (const reason of expectMutatedOrWarned(plain, answer, about)) reasons.add(reason);
        }
        expect([...reasons]).toHaveLength(7);
      },
    );

    const SELECTORS = [
      { operator: 'DoesNotExist' },
      { operator: 'NotIn', values: ['platform'] },
      { operator: 'NotIn', values: ['other'] },
    ];
    const KINDS = Object.keys(TEMPLATE_PATHS).filter((kind) => kind !== 'Pod');

    function drawWorkload(kind, name) {
      const { metadata, spec } = structuredClone(random.one(valid).pod);
      for (const key of ['ephemeralContainers', 'restartPolicy']) delete spec[key];
      // A DaemonSet makes no Pod for a node that these rule out.
      if (kind === 'DaemonSet')
        for (const key of ['nodeName', 'nodeSelector', 'affinity']) delete spec[key];
      const object = workload(kind, spec, { name });
      (object.spec.jobTemplate ?? object).spec.template.metadata.annotations = metadata.annotations;
      const takesExpressions = !['CronJob', 'ReplicationController'].includes(kind);
      return takesExpressions && random.chance(70)
        ? selecting(object, random.one(SELECTORS))
        : object;
    }

    /** The server must take both the workload and a Pod of its template. */
    async function isValid(object) {
      const { metadata, spec } = (object.spec.jobTemplate ?? object).spec.template;
      const answers = await Promise.all(
        [object, podOf({ ...metadata, name: 'web' }, spec)].map((each) => rig.send(each, 'plain')),
      );
      return answers.every(({ accepted }) => accepted);
    }

    async function start(object, where) {
      const answer = await rig.send(object, where, stored);
      if (!answer.accepted || object.kind !== 'CronJob') return answer;
      // As `kubectl create job --from` does, to spare the wait for a schedule.
      const { spec } = answer.object.spec.jobTemplate;
      return rig.send({ ...object, kind: 'Job', spec }, where, stored);
    }

    test('each workload of them is accepted too, and its controller settles at one Pod', async () => {
      const running = [];
      while (running.length < WORKLOADS) {
        const name = `generated-${running.length}`;
        const object = drawWorkload(KINDS[running.length % KINDS.length], name);
        if (!(await isValid(object))) continue;
        const where = random.one(['apart', 'bundled']);
        const answer = await start(object, where);
        expect(answer.accepted, `${JSON.stringify(object)}\n${answer.object.message}`).toBe(true);
        running.push({ ...answer, where, written: object });
      }
      for (const { object, where, written } of running) {
        const about = JSON.stringify(written);
        const [made] = await rig.settled(object, where);
        // Its controller got the Pod's warnings, so they are asked for again.
        const { metadata, spec } = object.spec.template;
        const { warnings } = await rig.send(podOf({ ...metadata, name: 'web' }, spec), where);
        const before = (written.spec.jobTemplate ?? written).spec.template;
        expectMutatedOrWarned(before, { object: made, warnings }, about);
      }
    });
  });
}
