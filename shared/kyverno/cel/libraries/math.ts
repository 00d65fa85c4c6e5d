// What Kyverno adds to CEL's math extension: rounding to a precision.
import { double, fail, func, type Library } from '../../../cel/index.ts';
import { roundHalfAway } from '../../../cel/libraries/math.ts';
import { numeric } from '../../../cel/values/value.ts';

export const math: Library = [
  func('math.round', ['dyn', 'int'], 'double', ([value, places]) => {
    const given = Number(numeric(value) ?? fail('math.round takes only numbers'));
    const scale = 10 ** Math.abs(Number(places));
    return double(
      places < 0 ? roundHalfAway(given / scale) * scale : roundHalfAway(given * scale) / scale,
    );
  }),
];
