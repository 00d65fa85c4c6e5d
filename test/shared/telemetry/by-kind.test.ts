import { expect, test } from 'vitest';
import { defineValidator, Ingress, Service } from '../../../shared/index.ts';
import { bindPolicy } from '../../../shared/policy/bind.ts';
import { decide } from '../../../shared/policy/decision.ts';
import { requestFor } from '../../../shared/review/request-for.ts';
import { isCountedByKind } from '../../../shared/telemetry/by-kind.ts';
import { reviewLine } from '../../../shared/telemetry/log.ts';

test.each([
  [true, 'Service', true],
  [true, 'MadeUp', false],
  [undefined, 'Service', false],
])('with metricsByKind %s, a %s is counted by its kind: %s', (metricsByKind, kind, counted) => {
  const bound = bindPolicy(
    defineValidator({ on: [Ingress, Service], metricsByKind, validate() {} }),
  );
  const request = requestFor({ apiVersion: 'v1', kind, metadata: { name: 'a' } });
  const place = { deployment: 'edge', function: 'guard', cluster: 'prod' };
  const byKind = isCountedByKind(bound, request);
  const line = reviewLine(place, request, { ...decide('deny'), byKind });
  expect(line).toMatchObject({ kind, Denied: 1 });
  expect(line._aws.CloudWatchMetrics[0].Dimensions.slice(3)).toEqual(
    counted ? [['deployment', 'function', 'kind']] : [],
  );
});
