import * as z from 'zod/mini';
import { changedImages, definePodValidator, type PodImage } from '../../shared/index.ts';
import type { Finding } from './control.ts';
import { CONTROLS } from './controls.ts';
import { excusesFor, exemption, inForce } from './exemptions.ts';

/** The newest version that the tests compare with a real API server. Later ones only relax it. */
const LATEST = 34;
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
            `From \`v1.0\` to \`v1.${NEWEST}\`. \`latest\` is \`v1.${LATEST}\`: the versions after it only relax the standard, and apply when named.`,
          ),
        ),
      exemptions: z
        ._default(z.array(exemption), [])
        .check(z.describe('Each excuses what meets all of its criteria.')),
    })
    .check(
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
  validate({ pod, oldObject, namespace, params: { level, version, exemptions }, deny, log }) {
    const minor = version === 'latest' ? LATEST : VERSIONS.indexOf(version);
    const standard = { restricted: level === 'restricted', minor };
    const current = inForce(exemptions, namespace);
    const arriving = oldObject?.kind === 'Pod' ? changedImages(pod, oldObject) : [];
    for (const [control, check] of Object.entries(CONTROLS)) {
      for (const finding of check(pod, standard)) {
        const { field } = finding;
        const reasons = [...new Set(excusesFor(current, control, finding))];
        if (reasons.length > 0) log('exempt from a control', { control, field, reasons });
        else deny(field, `${describe(finding, arriving)} (${level}: ${control})`);
      }
    }
  },
});

/**
 * An update that repeats a stored violation is let through. Handing that privilege to a new image
 * in a running Pod is another violation, and no later admission would catch it.
 */
function describe({ field, problem, remedy, containers }: Finding, arriving: PodImage[]): string {
  const heir = containers.find(
    (entry) =>
      arriving.some(({ label }) => label === entry.label) &&
      // A debug container's own settings are new anyway, and can simply be changed.
      !(entry.list === 'ephemeralContainers' && field.startsWith(entry.field)),
  );
  if (!heir) return `${problem}; ${remedy}`;
  return `${problem}, so ${heir.label} cannot start a new image; replace the Pod, and ${remedy}`;
}
