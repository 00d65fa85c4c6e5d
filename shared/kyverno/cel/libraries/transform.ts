import { fail, func, type Library, type Value } from '../../../cel/index.ts';
import { isMap, mapOf, valueAt } from '../../../cel/values/maps.ts';
import { alsoUnder } from './spellings.ts';

function fieldOf(item: Value | undefined, name: string): Value {
  const found = item !== undefined && isMap(item) ? valueAt(item, name) : undefined;
  return found === undefined ? fail(`no such key: ${name}`) : found;
}

export const transform: Library = alsoUnder(
  'transform',
  func(
    'listObjToMap',
    ['list(dyn)', 'list(dyn)', 'string', 'string'],
    'map(dyn, dyn)',
    ([keyed, valued, keyField, valueField], run) => {
      if (keyed.length !== valued.length) fail('the two lists must be of one length');
      run.charge(keyed.length);
      return mapOf(
        keyed.map((item, at) => [fieldOf(item, keyField), fieldOf(valued[at], valueField)]),
      );
    },
  ),
);
