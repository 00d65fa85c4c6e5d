import { parseFieldSelector, parseJsonPath } from '../../../shared/dry-run/model/json-path.ts';
import type { Watch, Watches } from '../../../shared/dry-run/watch.ts';
import { parseLabelSelector } from '../../../shared/kubernetes/label-selector.ts';
import type { Violation } from '../../../shared/policy/decision.ts';
import { type Params, resourceOf } from './params.ts';
import type { Spec } from './template-config.ts';

type Watched = Spec['watchedResources'][string];

/** The config's stores. They must not be read unless `mistakes` is empty. */
export function watchesOf(spec: Spec, params: Params): { watches: Watches; mistakes: Violation[] } {
  const mistakes: Violation[] = [];
  const watches: [string, Watch][] = [];
  for (const [store, watched] of Object.entries(spec.watchedResources)) {
    const field = `spec.watchedResources.${store}`;
    const allowed = params.resources.find(
      ({ apiVersion, plural }) => apiVersion === watched.apiVersion && plural === watched.resources,
    );
    const kind = `${watched.apiVersion} ${watched.resources}`;
    if (allowed) watches.push([store, { ...watched, resource: resourceOf(allowed) }]);
    else {
      const known = params.resources.map(({ apiVersion, plural }) => `${apiVersion} ${plural}`);
      const message = `${kind} may not be read; add it to params.resources in gatehouse.yaml, or use one of ${known.join(', ')}`;
      mistakes.push({ field, message });
    }
    if (watched.enableValidationWebhook && allowed?.guard === false) {
      const message = `is true, but ${kind} are not sent to the webhook; remove it, or set guard: true in params.resources in gatehouse.yaml`;
      mistakes.push({ field: `${field}.enableValidationWebhook`, message });
    }
    mistakes.push(...selectorMistakes(watched, field));
  }
  return { watches: Object.fromEntries(watches), mistakes };
}

function selectorMistakes(watched: Watched, field: string): Violation[] {
  const { indexBy = [], labelSelector = '', namespaceSelector = '', fieldSelector } = watched;
  return Object.entries({
    indexBy: () => indexBy.map(parseJsonPath),
    labelSelector: () => parseLabelSelector(labelSelector),
    namespaceSelector: () => parseLabelSelector(namespaceSelector),
    fieldSelector: () => fieldSelector && parseFieldSelector(fieldSelector),
  }).flatMap(([key, parse]) => {
    try {
      parse();
      return [];
    } catch (error) {
      return { field: `${field}.${key}`, message: (error as Error).message };
    }
  });
}
