import * as z from 'zod/mini';
import { dnsLabel, parseImage, parseQuantity, quantity } from '../../shared/index.ts';

// A slip here would make every Pod invalid, so the fields that people write most are checked.
const strings = z.optional(z.array(z.string()));
const passedOn = z.optional(z.record(z.string(), z.unknown()));
const listPassedOn = z.optional(z.array(z.record(z.string(), z.unknown())));
const quantities = z.optional(z.record(z.string(), quantity));
const port = z.int().check(z.gte(1), z.lte(65_535));
const mount = z.looseObject({ name: dnsLabel, mountPath: z.string().check(z.minLength(1)) });

const distinctPaths = z.refine<{ mountPath: string }[]>(
  (mounts) => new Set(mounts.map(({ mountPath }) => mountPath)).size === mounts.length,
  'has a mountPath twice',
);

const resources = z
  .strictObject({ requests: quantities, limits: quantities, claims: listPassedOn })
  .check(
    z.refine(
      ({ requests = {}, limits = {} }) =>
        Object.entries(limits).every(
          ([name, limit]) =>
            (parseQuantity(requests[name] ?? 0) ?? 0n) <= (parseQuantity(limit) ?? 0n),
        ),
      'has a request above its limit',
    ),
  );

const securityContext = z
  .record(z.string(), z.unknown())
  .check(
    z.refine(
      ({ privileged, allowPrivilegeEscalation }) =>
        !privileged || allowPrivilegeEscalation !== false,
      'is privileged, so it cannot have allowPrivilegeEscalation: false',
    ),
  );

const sidecar = z.strictObject({
  name: dnsLabel,
  image: z
    .string()
    .check(z.refine((image) => parseImage(image) !== undefined, 'must be an image reference')),
  imagePullPolicy: z.optional(z.enum(['Always', 'IfNotPresent', 'Never'])),
  command: strings,
  args: strings,
  workingDir: z.optional(z.string()),
  env: z.optional(
    z.array(
      z.strictObject({ name: z.string(), value: z.optional(z.string()), valueFrom: passedOn }),
    ),
  ),
  envFrom: listPassedOn,
  ports: z.optional(z.array(z.looseObject({ containerPort: port }))),
  resources: z.optional(resources),
  resizePolicy: listPassedOn,
  restartPolicy: z.optional(z.literal('Always')),
  restartPolicyRules: listPassedOn,
  volumeMounts: z.optional(z.array(mount).check(distinctPaths)),
  volumeDevices: listPassedOn,
  startupProbe: passedOn,
  livenessProbe: passedOn,
  readinessProbe: passedOn,
  lifecycle: passedOn,
  securityContext: z.optional(securityContext),
  terminationMessagePath: z.optional(z.string()),
  terminationMessagePolicy: z.optional(z.enum(['File', 'FallbackToLogsOnError'])),
  stdin: z.optional(z.boolean()),
  stdinOnce: z.optional(z.boolean()),
  tty: z.optional(z.boolean()),
});

const distinctNames = z.refine<{ name: string }[]>(
  (items) => new Set(items.map(({ name }) => name)).size === items.length,
  'has a name twice',
);

export const sidecarParams = z
  .strictObject({
    containers: z
      .array(sidecar)
      .check(
        z.minLength(1),
        distinctNames,
        z.describe(
          "The sidecars, written as in a Pod. They start in this order, before the Pod's own init containers. A sidecar is left out if the Pod already uses its name.",
        ),
      ),
    volumes: z
      ._default(z.array(z.looseObject({ name: dnsLabel })).check(distinctNames), [])
      .check(
        z.describe(
          'Volumes to add, written as in a Pod. If the Pod has a volume of the same name, it keeps its own.',
        ),
      ),
    volumeMounts: z
      ._default(z.array(mount).check(distinctPaths), [])
      .check(
        z.describe(
          "Mounts to add to the Pod's own `containers`. A mount is left out of a container that already mounts its volume or path.",
        ),
      ),
    os: z
      .optional(z.enum(['linux', 'windows']))
      .check(
        z.describe(
          "The system that the sidecars' images run on. A Pod for the other system gets no sidecars. Without this param, Pods of both systems get them.",
        ),
      ),
  })
  .check(
    z.superRefine(({ containers, volumes, volumeMounts }, context) => {
      const lists = [
        { path: [], mounts: volumeMounts },
        ...containers.map((each, at) => ({ path: ['containers', at], mounts: each.volumeMounts })),
      ];
      for (const { path, mounts = [] } of lists) {
        for (const [at, { name }] of mounts.entries()) {
          if (volumes.some((volume) => volume.name === name)) continue;
          context.addIssue({
            code: 'custom',
            path: [...path, 'volumeMounts', at, 'name'],
            input: name,
            message: 'must name one of `volumes`',
          });
        }
      }
    }),
    z.meta({
      examples: [
        {
          containers: [
            {
              name: 'log-shipper',
              image: 'ghcr.io/acme/log-shipper:2.1',
              volumeMounts: [{ name: 'logs', mountPath: '/logs' }],
            },
          ],
          volumes: [{ name: 'logs', emptyDir: {} }],
          volumeMounts: [{ name: 'logs', mountPath: '/var/log/app' }],
        },
      ],
    }),
  );
