import { setTimeout as sleep } from 'node:timers/promises';

/** A write that is judged and not stored. It resolves to `admitted`, or to the refusal's words. */
export async function tryToCreate({ transport }, path, object) {
  const request = { method: 'POST', path: `${path}?dryRun=All`, body: JSON.stringify(object) };
  const { status, body } = await transport(
    { ...request, headers: { 'content-type': 'application/json' } },
    AbortSignal.timeout(60_000),
  );
  return status === 201 ? 'admitted' : JSON.parse(body).message;
}

export function tryPod(cluster, image) {
  const pod = { metadata: { name: 'trial' }, spec: { containers: [{ name: 'web', image }] } };
  return tryToCreate(cluster, '/api/v1/namespaces/default/pods', pod);
}

/** Keeps writing valid Pods to the clusters while `act` runs. `refusals` has a list for each. */
export async function withTraffic(clusters, act) {
  let isOver = false;
  const writers = clusters.map(async (cluster) => {
    const refusals = [];
    while (!isOver) {
      const answer = await tryPod(cluster, 'ghcr.io/acme/web:1');
      if (answer !== 'admitted') refusals.push(answer);
      await sleep(500);
    }
    return refusals;
  });
  const output = await act().finally(() => {
    isOver = true;
  });
  return { output, refusals: await Promise.all(writers) };
}
