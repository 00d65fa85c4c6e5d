// A `patchStrategicMerge`, read into its conditions and its edits.
import { isRecord, ownValue } from '../../json/values.ts';
import type { Fields } from '../model/result.ts';
import { compilePattern, hasAnchors } from '../validate/pattern.ts';
import { readKey } from '../values/anchor.ts';

export interface Edit {
  readonly key: string;
  readonly overlay: Overlay;
  /** `+(key)`. */
  readonly onlyIfAbsent: boolean;
}

export interface MapOverlay {
  readonly type: 'map';
  /** With anchors, `(key)` and `<(key)`. */
  readonly conditions: readonly { readonly isGlobal: boolean; holds(map: unknown): boolean }[];
  readonly edits: readonly Edit[];
  /** `$patch`. */
  readonly directive: unknown;
  readonly written: Fields;
}

export type Overlay = (
  | MapOverlay
  | { readonly type: 'list'; readonly items: readonly Overlay[] }
  | { readonly type: 'value'; readonly written: unknown }
) & {
  /** It has a condition, at any depth. */
  readonly isConditional: boolean;
  /** It has nothing but conditions, and so adds nothing. */
  readonly onlyAsks: boolean;
};

export function readOverlay(written: unknown): Overlay {
  if (isRecord(written)) return readMap(written);
  if (!Array.isArray(written))
    return { type: 'value', written, isConditional: false, onlyAsks: false };
  const items = written.map(readOverlay);
  const isConditional = items.some((item) => item.isConditional);
  return {
    type: 'list',
    items,
    isConditional,
    onlyAsks: isConditional && items.every((item) => item.onlyAsks),
  };
}

function readMap(written: Fields): Overlay {
  const conditions: MapOverlay['conditions'][number][] = [];
  const edits: Edit[] = [];
  for (const [text, value] of Object.entries(written)) {
    const { anchor, key } = readKey(text);
    const isCondition = anchor === 'condition' || anchor === 'global';
    // `(emptyDir): {+(sizeLimit): 1Gi}` asks only that the key is there, and then adds to it.
    const adds = isCondition && hasAdditions(value);
    if (isCondition)
      conditions.push({
        isGlobal: anchor === 'global',
        holds: conditionOn(key, adds ? {} : value),
      });
    if ((!isCondition || adds) && key !== '$patch') {
      edits.push({ key, overlay: readOverlay(value), onlyIfAbsent: anchor === 'addition' });
    }
  }
  const isConditional = conditions.length > 0 || edits.some(({ overlay }) => overlay.isConditional);
  const onlyAsks =
    isConditional && !written.$patch && edits.every(({ overlay }) => overlay.onlyAsks);
  return {
    type: 'map',
    conditions,
    edits,
    directive: written.$patch,
    written,
    isConditional,
    onlyAsks,
  };
}

function hasAdditions(value: unknown): boolean {
  return (
    hasAnchors(value) &&
    Object.keys(value as object).some((key) => readKey(key).anchor === 'addition')
  );
}

function conditionOn(key: string, pattern: unknown) {
  const match = compilePattern(pattern, key);
  return (map: unknown) => {
    const value = isRecord(map) ? ownValue(map, key) : undefined;
    return value !== undefined && !match(value);
  };
}
