// The request for a case's `object`: a manifest as it is written, or any part of an AdmissionReview.

import { stringifyJson } from '../../../shared/json/codec.ts';
import { isRecord } from '../../../shared/json/values.ts';
import { type KubernetesObject, kindOf } from '../../../shared/kubernetes/resource.ts';
import { type AdmissionRequest, decodeReview } from '../../../shared/review/request.ts';
import { recordIn } from '../../yaml/mistakes.ts';

export function requestOf(written: Record<string, unknown>): AdmissionRequest {
  const isReview =
    written.kind === 'AdmissionReview' &&
    String(written.apiVersion).startsWith('admission.k8s.io/');
  if (isReview && !isRecord(written.request)) throw new Error('the AdmissionReview has no request');
  const stated = isReview ? recordIn(written.request) : { object: written };
  const subject =
    stated.operation === 'DELETE' ? stated.oldObject : (stated.object ?? stated.oldObject);
  if (!isRecord(subject)) {
    throw new Error(
      `the AdmissionReview has no ${stated.operation === 'DELETE' ? 'oldObject' : 'object'}`,
    );
  }
  const { apiVersion = '', kind, metadata } = subject as Partial<KubernetesObject>;
  if (!kind) throw new Error('the object has no kind');
  const request = {
    name: metadata?.name,
    namespace: metadata?.namespace,
    ...(stated.operation !== 'DELETE' && { object: subject }),
    ...stated,
    uid: 'test',
    operation: stated.operation || 'CREATE',
    kind: { ...kindOf({ apiVersion, kind }), ...recordIn(stated.kind) },
  };
  const review = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request };
  const decoded = decodeReview(stringifyJson(review)).request;
  // A template is shown no operation for an object at rest, as gator shows none unless it is stated.
  return stated.operation || stated.oldObject ? decoded : { ...decoded, atRest: true };
}
