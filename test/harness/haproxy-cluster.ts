import { TemplateConfig } from '../../functions/haproxy/api/template-config.ts';
import { openKubeconfig } from '../../infra/operate/kubeconfig.ts';
import { pathOf } from '../../shared/cluster/api.ts';
import { EndpointSlice, Ingress, Secret, Service } from '../../shared/index.ts';
import { startCluster } from './cluster.ts';
import { readExample } from './haproxy.ts';

const RESOURCES = [TemplateConfig, EndpointSlice, Ingress, Secret, Service];

/** The example's functions, with an exemption through which tests store what would be refused. */
export function exampleFunctions(params = {}) {
  const { functions } = readExample('haproxy/gatehouse.yaml');
  for (const entry of Object.values(functions)) entry.params = { ...entry.params, ...params };
  functions['haproxy-config'].timeoutSeconds = 10;
  return { functions, exemptions: [{ reason: 'restoring a backup', users: ['restorer'] }] };
}

/** A cluster with `force`, which writes objects past the webhooks, and `remove`. */
export async function startHaproxyCluster(options) {
  const cluster = await startCluster({ users: { restorer: ['system:masters'] }, ...options });
  const { client } = await openKubeconfig({ kubeconfig: cluster.kubeconfigWith('token-restorer') });
  const resourceOf = (object) => RESOURCES.find(({ kind }) => kind === object.kind);
  return {
    ...cluster,
    async force(...objects) {
      for (const object of objects) await client.apply(resourceOf(object), object, 'tests');
    },
    async remove(...objects) {
      for (const object of objects) await client.delete(resourceOf(object), object.metadata);
    },
    /** As `admin`, whom the webhooks judge: `{ code, message }`. */
    async write(object) {
      const { namespace, name } = object.metadata;
      const path = `${pathOf(resourceOf(object), { namespace, name })}?fieldManager=tests&force=true`;
      const headers = { 'content-type': 'application/apply-patch+yaml' };
      const request = { method: 'PATCH', path, headers, body: JSON.stringify(object) };
      const { status, body } = await cluster.transport(request, AbortSignal.timeout(60_000));
      return { code: status, message: JSON.parse(body).message };
    },
  };
}
