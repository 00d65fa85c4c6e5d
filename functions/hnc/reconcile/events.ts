import { createHash } from 'node:crypto';
import type { Event as CoreEvent } from 'kubernetes-types/core/v1.js';
import { defineResource, type KubernetesObject, type ObjectOf } from '../../../shared/index.ts';
import { GROUP } from '../api/keys.ts';

export const Event = defineResource<CoreEvent>({
  group: '',
  version: 'v1',
  kind: 'Event',
  plural: 'events',
});

/** Its value is the group. */
export const EVENT_LABEL = 'app.kubernetes.io/managed-by';

export type Reason =
  | 'CannotPropagateObject'
  | 'CannotUpdateObject'
  | 'CannotParseSelector'
  | 'CannotCreateSubnamespace'
  | 'CannotWriteResourceQuota';

const MOST_IN_A_NAMESPACE = 10;
const LONGEST_NAME = 253;
const LONGEST_MESSAGE = 1000;

/** What a pass has to tell tenants: one Event for each object and reason, and few for a namespace. */
export class Notices {
  readonly byNamespace = new Map<string, Map<string, ObjectOf<typeof Event>>>();

  add({ apiVersion, kind, metadata }: KubernetesObject, reason: Reason, message: string): void {
    const { namespace, name: about = '', uid } = metadata;
    if (!namespace) return;
    const events = this.byNamespace.get(namespace) ?? new Map();
    this.byNamespace.set(namespace, events);
    // The next pass comes to the same name, and so finds that the tenant has been told.
    const hash = createHash('sha256').update([apiVersion, kind, about, uid, reason].join('\n'));
    const name = `hnc.${hash.digest('hex').slice(0, 24)}`;
    if (events.size >= MOST_IN_A_NAMESPACE || events.has(name)) return;
    const now = new Date().toISOString().replace(/\.\d+/, '');
    events.set(name, {
      apiVersion: 'v1',
      kind: Event.kind,
      metadata: { namespace, name, labels: { [EVENT_LABEL]: GROUP } },
      involvedObject: { apiVersion, kind, namespace, name: about.slice(0, LONGEST_NAME), uid },
      type: 'Warning',
      reason,
      message: message.slice(0, LONGEST_MESSAGE),
      source: { component: GROUP },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    });
  }
}
