import * as z from 'zod/mini';
import {
  defineMutator,
  labelKey,
  labelValue,
  ownValue,
  Pod,
  workloads,
} from '../../shared/index.ts';
import { describeKeptLabel } from '../../shared/pods/kept-labels.ts';
import { withdrawFromReleased } from './released.ts';
import { labelsToLeaveOut, POD_OWNERS, protectPods } from './selectors.ts';

// A template gets no labels: that would restart a running workload, and would set a ReplicaSet
// against its Deployment. Each Pod gets them when it is created.
export default defineMutator({
  description: 'Adds missing labels to Pods and workloads, and never overwrites one.',
  on: [Pod, ...workloads],
  onWorkloadKinds: true,
  // Unlike a Pod's spec, its labels may change.
  operations: ['CREATE', 'UPDATE'],
  bounded: true,
  params: z
    .strictObject({
      labels: z.record(labelKey, labelValue).check(z.describe('The labels to add, by key.')),
      readOwners: z
        ._default(z.boolean(), false)
        .check(
          z.describe(
            "Read the selector of each Pod's owner from the cluster, so that an older workload whose selector rules out a label loses no Pod. The function then needs access to the cluster.",
          ),
        ),
    })
    .check(z.meta({ examples: [{ labels: { team: 'platform' } }] })),
  access: ({ readOwners }) =>
    readOwners ? POD_OWNERS.map((resource) => ({ resource, verbs: ['get'] })) : [],
  ignoresFinalizers: true,
  namesObjectInWarnings: true,
  async mutate(context) {
    const { object, oldObject, params, warn } = context;
    if (oldObject?.kind === Pod.kind) withdrawFromReleased(object, oldObject, params.labels);
    protectPods(context);
    const { metadata } = object;
    const missing = Object.entries(params.labels).filter(
      ([key]) => ownValue(metadata.labels, key) === undefined,
    );
    if (missing.length === 0) return;
    const leftOut = await labelsToLeaveOut(context);
    for (const [key, value] of missing) {
      const reason = leftOut.get(key);
      if (reason) warn(describeKeptLabel('metadata', key, reason));
      else metadata.labels = { ...metadata.labels, [key]: value };
    }
  },
});
