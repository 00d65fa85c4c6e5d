// A workload that is older than a default label has no mark in its template, so its new Pod gets the
// label. If the selector rules that out, the controller lets the Pod go at once, and makes another.
import type { KubernetesObject } from '../../shared/index.ts';
import { ownValue } from '../../shared/index.ts';
import { markKeptLabels, restoreLabels } from '../../shared/pods/kept-labels.ts';
import { hasController } from '../../shared/pods/ownership.ts';
import { statedPart } from '../../shared/pods/stated.ts';

/** Later than this, a Pod is let go because somebody has changed its labels or deleted its owner. */
const AT_ONCE_MS = 60_000;

/** Takes the defaults off a Pod that is being let go, for good, so that its controller adopts it again. */
export function withdrawFromReleased(
  pod: KubernetesObject,
  stored: KubernetesObject,
  defaults: Record<string, string>,
): void {
  const { metadata } = pod;
  const age = Date.now() - Date.parse(metadata.creationTimestamp ?? '');
  if (!hasController(stored) || hasController(pod) || !(age < AT_ONCE_MS)) return;
  const stated = statedPart(pod)?.metadata.labels;
  const ours = Object.keys(defaults).filter(
    (key) =>
      ownValue(metadata.labels, key) === defaults[key] && ownValue(stated, key) === undefined,
  );
  restoreLabels(metadata, {}, ours);
  markKeptLabels(pod, ours);
}
