import { deepStrictEqual, equal } from 'node:assert/strict';
import { ConfigMap, Pod } from '../../../shared/index.ts';
import { reviewFor } from '../../../shared/review/request-for.ts';
import { pod } from '../../harness/objects.ts';

export const SIZES = { '2 kB': 2_000, '50 kB': 50_000, '1 MB': 1_000_000 };

const metadata = (name) => ({ name, namespace: 'shop', labels: { app: 'web' } });
const review = (object) => reviewFor(object, { resources: [Pod, ConfigMap] });

/** A Pod's review, filled up with environment variables: many small objects, the costly shape. */
export function podReview(bytes, { name = 'kuku-1', image = 'nginx:1.29' } = {}) {
  const variable = (at) => ({ name: `SETTING_${100_000 + at}`, value: `value-${900_000 - at}` });
  const base = JSON.stringify(review(pod(metadata(name)))).length;
  const length = Math.round((bytes - base) / (JSON.stringify(variable(0)).length + 1));
  const env = Array.from({ length }, (_, at) => variable(at));
  return review(pod(metadata(name), { containers: [{ name: 'app', image, env }] }));
}

/** The same size in one string, which is the cheapest shape for `JSON.parse`. */
export function textReview(bytes) {
  const env = [{ name: 'SCRIPT', value: 'echo "a line of a script"\n'.repeat(bytes / 29) }];
  return review(pod(metadata('kuku-1'), { containers: [{ name: 'app', image: 'nginx', env }] }));
}

export const TASKS = ['mutate', 'validate', 'images'];

/** Two calls for each task, each with the check of its answer. */
export function callsOfSize(bytes) {
  return [
    { task: 'mutate', review: podReview(bytes), allowed: true },
    { task: 'validate', review: podReview(bytes), allowed: true },
    { task: 'images', review: podReview(bytes), allowed: true },
    { task: 'mutate', review: podReview(bytes, { name: 'web-1' }), allowed: true },
    { task: 'validate', review: podReview(bytes, { name: 'web-1' }), allowed: false },
    { task: 'images', review: podReview(bytes, { image: 'nginx:latest' }), allowed: false },
  ].map(({ task, review: sent, allowed }) => ({
    task,
    body: Buffer.from(JSON.stringify(sent)),
    check: (text) => checkAnswer(text, { task, uid: sent.request.uid, allowed }),
  }));
}

export function checkAnswer(text, { task, uid, allowed }) {
  const { response } = JSON.parse(text);
  deepStrictEqual([response.uid, response.allowed], [uid, allowed]);
  if (task !== 'mutate') return equal(response.patch, undefined);
  // Pepr also stamps an annotation of its own.
  const patch = JSON.parse(atob(response.patch)).filter(({ path }) => path.includes('/labels'));
  deepStrictEqual(patch, [{ op: 'add', path: '/metadata/labels/team', value: 'platform' }]);
}
