import type { ClusterReader } from '../../../shared/cluster/client.ts';
import { parseFieldSelector, parseJsonPath } from '../../../shared/dry-run/model/json-path.ts';
import type { Budget } from '../../../shared/dry-run/model/program.ts';
import type { ParsedTemplates } from '../../../shared/dry-run/templates/compile.ts';
import { within } from '../../../shared/dry-run/trial.ts';
import type { Watch, Watches } from '../../../shared/dry-run/watch.ts';
import { follow } from './expressions.ts';
import { schemaOf } from './schemas.ts';
import { listOf, type Shapes } from './shapes.ts';
import { missingFields } from './walk.ts';

/**
 * The fields that a config names and its kinds lack. Liquid renders such a field as empty, so a
 * misspelling would otherwise go unnoticed. They are doubts, as a newer version may have the field.
 */
export async function doubtsAboutFields(
  templates: ParsedTemplates,
  watches: Watches,
  setting: Budget & { readonly cluster: ClusterReader },
): Promise<string[]> {
  const doubts: string[] = [];
  const stores = new Map<string, Shapes>();
  for (const [store, watch] of Object.entries(watches)) {
    const { kind } = watch.resource;
    const schema = await schemaOf(watch.resource, setting.cluster);
    const shapes = schema && [{ schema, path: kind }];
    const found = shapes
      ? inSelectors(watch, shapes)
      : [`: no schema of ${kind} is known here, so its fields are not checked`];
    doubts.push(...found.map((doubt) => `spec.watchedResources.${store}${doubt}`));
    if (shapes) stores.set(store, listOf(shapes));
  }
  return [...(await within(setting, () => missingFields(templates, stores))), ...doubts];
}

function inSelectors({ indexBy = [], fieldSelector }: Watch, shapes: Shapes): string[] {
  const doubts: string[] = [];
  const paths = {
    indexBy: indexBy.map(parseJsonPath),
    fieldSelector: fieldSelector ? [parseFieldSelector(fieldSelector).path] : [],
  };
  for (const [field, all] of Object.entries(paths)) {
    for (const path of all) {
      const keys = path.map((key) => (key === null || /^\d+$/.test(key) ? undefined : key));
      follow(shapes, keys, (message) => doubts.push(`.${field}: ${message}`));
    }
  }
  return doubts;
}
