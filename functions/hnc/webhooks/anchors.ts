import { defineValidator, isDnsLabel, jsonEqual, Namespace } from '../../../shared/index.ts';
import { crds } from '../api/crds.ts';
import { notBypassed } from '../api/filters.ts';
import { type Anchor, anchorSpec, SubnamespaceAnchor } from '../api/kinds.ts';
import { hncParams } from '../api/params.ts';
import { isTerminating, ownerOf } from '../forest/node.ts';
import { forestAccess } from '../forest/reader.ts';
import { denyExternalName } from './external-names.ts';
import { denyBadMetadata, denyMalformed, excluded, type Review, unlessBypassed } from './review.ts';

export const anchors = defineValidator({
  description: 'Stops an anchor from claiming a namespace, or from taking a subtree with it.',
  params: hncParams,
  on: [SubnamespaceAnchor],
  operations: ['CREATE', 'UPDATE', 'DELETE'],
  includeExemptNamespaces: true,
  matchConditions: notBypassed,
  prerequisites: crds,
  access: forestAccess,
  ignoresFinalizers: true,
  validate: unlessBypassed<Anchor>(async (review) => {
    const { object, oldObject, name, request, deny } = review;
    if (request.operation === 'DELETE') return judgeDeletion(review);
    // Whatever is wrong with a stored anchor, its finalizer must be able to go.
    if (oldObject && jsonEqual(oldObject.spec, object.spec)) return;
    if (denyMalformed(review, anchorSpec)) return;
    const badName = !isDnsLabel(name);
    if (badName) {
      const message = `${JSON.stringify(name)} cannot name a namespace; use up to 63 lower-case letters, digits or inner hyphens`;
      deny('metadata.name', message, { code: 422 });
    }
    if (denyBadMetadata(review, object.spec) || badName) return;
    if (request.operation === 'CREATE') await judgeCreation(review);
  }),
});

async function judgeCreation(review: Review): Promise<void> {
  const { name, namespace: parent = '', scope, cluster, deny } = review;
  if (!scope.manages(parent)) return deny('metadata.namespace', excluded(parent));
  if (!scope.manages(name)) return deny('metadata.name', excluded(name));
  const [child] = await Promise.all([
    cluster.get(Namespace, { name }),
    denyExternalName(review, name),
  ]);
  if (!child || ownerOf(child) === parent) return;
  const message = isTerminating(child)
    ? `namespace "${name}" is still being deleted; try again when it has gone`
    : `namespace "${name}" exists and is not a subnamespace of ${parent}; choose another name`;
  deny('metadata.name', message, { code: 409 });
}

async function judgeDeletion({ name, namespace: parent = '', reader, deny }: Review) {
  const [child, home] = await Promise.all([reader.readNode(name), reader.readNode(parent)]);
  if (!child || ownerOf(child.namespace) !== parent) return;
  // A denial would leave the parent terminating for ever. The reconciler spares the child instead.
  if (!home || isTerminating(home.namespace)) return;
  await Promise.all([reader.readChain(name), reader.readBelow(name, 1)]);
  const { forest } = reader;
  if (forest.childrenOf(name).length === 0 || forest.allowsCascade(name)) return;
  deny(
    '',
    `subnamespace ${name} has children; remove them, or set spec.allowCascadingDeletion on ${name} or an ancestor`,
  );
}
