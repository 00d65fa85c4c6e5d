const usesLatest = ({ image }) => image.endsWith(':latest');

// The floor: a handler with no authentication, checks, deadline or log.
export async function handler({ rawPath, body }) {
  const { apiVersion, kind, request } = JSON.parse(body);
  const { name, labels } = request.object.metadata;
  const response = { uid: request.uid, allowed: true };
  if (rawPath === '/validate' && !/kuku/.test(name)) {
    Object.assign(response, { allowed: false, status: { code: 403, message: 'bad name' } });
  }
  if (rawPath === '/images' && request.object.spec.containers.some(usesLatest)) {
    Object.assign(response, { allowed: false, status: { code: 403, message: 'bad image' } });
  }
  if (rawPath === '/mutate' && labels.team === undefined) {
    const patch = [{ op: 'add', path: '/metadata/labels/team', value: 'platform' }];
    Object.assign(response, { patchType: 'JSONPatch', patch: btoa(JSON.stringify(patch)) });
  }
  return {
    statusCode: 200,
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ apiVersion, kind, response }),
  };
}
