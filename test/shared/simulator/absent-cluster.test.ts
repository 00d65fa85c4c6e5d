import { expect, test } from 'vitest';
import { ConfigMap, defineValidator } from '../../../shared/index.ts';
import { bindPolicy } from '../../../shared/policy/bind.ts';
import { requestFor } from '../../../shared/review/request-for.ts';
import { isOffline } from '../../../shared/simulator/absent-cluster.ts';
import { admit } from '../../../shared/simulator/admit.ts';

async function resultOf(declared) {
  const access = [{ resource: ConfigMap, verbs: ['list'] }];
  const bound = bindPolicy(defineValidator({ on: [ConfigMap], access, ...declared }));
  const policies = [{ name: 'own', bound, mode: 'enforce', filter: {} }];
  const request = requestFor({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } });
  const { results } = await admit({ place: { deployment: 'a', cluster: 'b' }, policies }, request);
  return results[0];
}

test('without a cluster, a policy that reads one runs only if it judges offline', async () => {
  const validate = ({ cluster, deny }) => deny('', `offline: ${isOffline(cluster)}`);
  expect(await resultOf({ validate })).toMatchObject({ verdict: 'skip', unanswered: 'not-run' });
  expect(await resultOf({ validate, judgesOffline: true })).toMatchObject({
    verdict: 'deny',
    violations: [{ message: 'offline: true' }],
  });
});

test('a read is then an outage, and never an empty list', async () => {
  const validate = ({ cluster }) => cluster.list(ConfigMap);
  expect(await resultOf({ validate, judgesOffline: true })).toMatchObject({
    verdict: 'skip',
    unanswered: 'outage',
    reason: expect.stringContaining('there is no cluster; pass --kubeconfig'),
  });
});
