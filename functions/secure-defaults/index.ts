import { definePodMutator, type PodView } from '../../shared/index.ts';
import { appliesTo, NON_ROOT, read, SETTINGS, type Setting, write } from './settings.ts';
import { mayHaveDefaultedNonRoot, withdrawContradicted } from './withdraw.ts';

const filling = definePodMutator({
  description:
    'Fills in what the restricted Pod Security Standard needs, and overrides nothing that is set.',
  reinvocationPolicy: 'IfNeeded',
  bounded: true,
  namesObjectInWarnings: true,
  ignoresFinalizers: true,
  mutate({ pod, object, request, warn }) {
    const podIsFrozen = Boolean(request.subResource);
    for (const setting of SETTINGS) {
      if (appliesTo(pod, setting)) fill(pod, setting, { podIsFrozen, warn });
    }
    if (podIsFrozen && read(pod.spec, NON_ROOT) && mayHaveDefaultedNonRoot(object)) {
      letRootStart(pod);
    }
  },
});

const secureDefaults: typeof filling = {
  ...filling,
  mutate(context) {
    // Done first and apart, since an edit that removes a field would never reach a template.
    withdrawContradicted(context);
    return filling.mutate(context);
  },
};

export default secureDefaults;

/** On the Pod where it can be, since a default in a container would hide a later choice there. */
function fill(
  pod: PodView,
  setting: Setting,
  { podIsFrozen, warn }: { podIsFrozen: boolean; warn(message: string): void },
) {
  if (setting.inherited && read(pod.spec, setting) !== undefined) return;
  const lacking = pod.containers
    .filter(({ container }) => read(container, setting) === undefined)
    .map((entry) => ({ ...entry, obstacle: setting.obstacle(entry.container, pod) }));
  const suitsAll = lacking.length > 0 && lacking.every(({ obstacle }) => !obstacle);
  if (setting.inherited && suitsAll && !podIsFrozen) return write(pod.spec, setting, setting.value);
  for (const { container, field, label, obstacle } of lacking) {
    const path = `${field}.securityContext.${setting.name}`;
    if (obstacle) warn(`${path}: gets no default, since ${label} ${obstacle}`);
    else write(container, setting, setting.value);
  }
}

/** The Pod's default cannot be taken back any more, so a debug container has to override it. */
function letRootStart(pod: PodView) {
  for (const { container } of pod.containers) {
    if (read(container, NON_ROOT) === undefined && NON_ROOT.obstacle(container, pod)) {
      write(container, NON_ROOT, false);
    }
  }
}
