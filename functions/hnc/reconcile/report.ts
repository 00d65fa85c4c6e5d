import { GROUP } from '../api/keys.ts';
import { EVENT_LABEL, Event } from './events.ts';
import type { Pass } from './pass.ts';

/** Creates the Events that are not there yet. One that expires comes back while its cause lasts. */
export async function recordEvents(pass: Pass): Promise<void> {
  await pass.each([...pass.notices.byNamespace], async ([namespace, events]) => {
    const query = { namespace, labelSelector: `${EVENT_LABEL}=${GROUP}`, metadataOnly: true };
    try {
      for await (const page of pass.cluster.pages(Event, query)) {
        for (const { metadata } of page) events.delete(metadata.name ?? '');
      }
    } catch (error) {
      return pass.fail(`list events in ${namespace}`, error);
    }
    for (const event of events.values()) await pass.create(Event, event, { tell() {} });
  });
}
