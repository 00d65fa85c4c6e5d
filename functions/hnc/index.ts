import { defineSet } from '../../shared/index.ts';
import { hncParams } from './api/params.ts';
import { reconcile } from './reconcile/job.ts';
import { anchors } from './webhooks/anchors.ts';
import { config } from './webhooks/config.ts';
import { hierarchy } from './webhooks/hierarchy.ts';
import { labels } from './webhooks/labels.ts';
import { namespaces } from './webhooks/namespaces.ts';
import { objects } from './webhooks/objects.ts';
import { quotas } from './webhooks/quotas.ts';

export default defineSet({
  description: 'Hierarchical namespaces: parents, subnamespaces and inherited objects.',
  params: hncParams,
  members: { hierarchy, anchors, namespaces, config, objects, quotas, labels, reconcile },
});
