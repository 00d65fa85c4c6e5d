import * as z from 'zod/mini';
import { changedImages, definePodValidator, ownValue, type PodImage } from '../../shared/index.ts';
import { type Finding, LATEST, remembering, SINCE } from '../../shared/pod-security/control.ts';
import { CONTROLS, RESTRICTED_ONLY } from '../../shared/pod-security/controls.ts';
import { excusesIn, exemption, inForce, someOf } from './exemptions.ts';

const NEWEST = 37;
const VERSIONS = Array.from({ length: NEWEST + 1 }, (_, minor) => `v1.${minor}`);

export default definePodValidator({
  description:
    'Enforces the Pod Security Standards, with exemptions for a control, an image or a container.',
  params: z
    .strictObject({
      level: z
        ._default(z.enum(['baseline', 'restricted']), 'baseline')
        .check(z.describe('The level of the standard.')),
      version: z
        ._default(
          z
            .string()
            .check(
              z.refine(
                (version) => version === 'latest' || VERSIONS.includes(version),
                `must be latest, or from v1.0 to v1.${NEWEST}`,
              ),
            ),
          'latest',
        )
        .check(
          z.describe(
            `From \`v1.0\` to \`v1.${NEWEST}\`. \`latest\` is \`v1.${LATEST}\`: later versions only relax the standard, so they apply only if you name one.`,
          ),
        ),
      controls: someOf(
        z.enum(Object.keys(CONTROLS)),
        'Enforce only these controls, in place of the whole level. A control of `restricted` that you list applies even at the level `baseline`.',
      ),
      skipControls: someOf(
        z.enum(Object.keys(CONTROLS)),
        'Enforce the whole level except these controls.',
      ),
      exemptions: z
        ._default(z.array(exemption), [])
        .check(z.describe('Each exemption excuses the violations that match all of its keys.')),
    })
    .check(
      z.refine(
        ({ controls, skipControls }) => !(controls && skipControls),
        'has both controls and skipControls; keep one',
      ),
      z.superRefine(({ controls = [], version }, context) => {
        for (const [at, input] of controls.entries()) {
          const since = ownValue(SINCE, input) ?? 0;
          if (since <= minorOf(version)) continue;
          const message = `asks nothing before v1.${since}; raise version, or remove it`;
          context.addIssue({ code: 'custom', path: ['controls', at], input, message });
        }
      }),
      z.meta({
        examples: [
          {
            level: 'restricted',
            exemptions: [
              {
                reason: 'Reads the logs of the node',
                controls: ['hostPathVolumes', 'runAsNonRoot'],
                images: ['cr.fluentbit.io/fluent/fluent-bit'],
                namespaces: ['logging'],
              },
            ],
          },
        ],
      }),
    ),
  bounded: true,
  ownExemptions: ({ exemptions }) => exemptions,
  ignoresFinalizers: true,
  validate({ pod, object, oldObject, namespace, place, params, deny, log }) {
    const minor = minorOf(params.version);
    const excusesFor = excusesIn(object, inForce(params.exemptions, place.cluster, namespace));
    const describe = describer(oldObject?.kind === 'Pod' ? changedImages(pod, oldObject) : []);
    for (const [control, check] of Object.entries(CONTROLS)) {
      const level = levelFor(control, params);
      if (!level) continue;
      const excusesOf = excusesFor(control);
      for (const finding of check(pod, { restricted: level === 'restricted', minor })) {
        const { field } = finding;
        const reasons = excusesOf(finding.containers);
        if (reasons.length > 0) log('exempt from a control', { control, field, reasons });
        else deny(field, `${describe(finding)} (${level}: ${control})`);
      }
    }
  },
});

function minorOf(version: string): number {
  return version === 'latest' ? LATEST : VERSIONS.indexOf(version);
}

/** A control that is asked for by name applies at any level. `undefined` if it is not wanted. */
function levelFor(
  control: string,
  params: { level: string; controls?: string[]; skipControls?: string[] },
): string | undefined {
  const { level, controls, skipControls } = params;
  if (!controls) return skipControls?.includes(control) ? undefined : level;
  if (!controls.includes(control)) return undefined;
  return RESTRICTED_ONLY.includes(control) ? 'restricted' : level;
}

/**
 * An update that repeats a stored violation is let through. Handing that privilege to a new image
 * in a running Pod is another violation, and no later admission would catch it.
 */
function describer(arriving: PodImage[]): (finding: Finding) => string {
  const labels = new Set(arriving.map(({ label }) => label));
  const heirAmong = remembering((containers: Finding['containers']) =>
    containers.find(({ label }) => labels.has(label)),
  );
  return ({ field, problem, remedy, containers }) => {
    const heir = heirAmong(containers);
    // A debug container's own settings are new anyway, and can simply be changed.
    if (!heir || (heir.list === 'ephemeralContainers' && field.startsWith(heir.field))) {
      return `${problem}; ${remedy}`;
    }
    return `${problem}, so ${heir.label} cannot start a new image; replace the Pod, and ${remedy}`;
  };
}
