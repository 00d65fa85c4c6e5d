import { type CompiledPolicy, reads } from '../../admission-policies/compile.ts';
import { bindingsFor, type Subject } from '../../admission-policies/evaluate.ts';
import { type Bindings, lazy } from '../../cel/index.ts';
import { Unavailable } from '../../errors/unavailable.ts';
import { copyJson } from '../../json/values.ts';
import { GLOBAL_CONTEXT } from './libraries/global-context.ts';
import { IMAGE_READER, type ReadImage } from './libraries/images.ts';
import { READER, type Reader } from './libraries/resource.ts';
import type { CelPolicy } from './policy.ts';

/** What a policy reaches beside the cluster. */
export interface Outside extends Partial<Pick<Reader, 'onRead'>> {
  readonly readImage?: ReadImage;
}

const withoutRegistry: ReadImage = () =>
  Promise.reject(new Unavailable('no registry can be read here'));

/** The variables of a ValidatingAdmissionPolicy, and the receivers of Kyverno's libraries. */
export function kyvernoBindings(
  { origin: { namespace }, globalEntries: entries }: CelPolicy,
  compiled: CompiledPolicy,
  subject: Subject,
  { readImage = withoutRegistry, onRead = () => {} }: Outside,
): Bindings {
  const { cluster, request, oldObject = null } = subject;
  return bindingsFor(compiled, subject, {
    resource: READER.of({ cluster, namespace, onRead }),
    image: IMAGE_READER.of(readImage),
    globalContext: GLOBAL_CONTEXT.of({ entries, cluster, onRead }),
    exceptions: { allowedImages: [], allowedValues: [] },
    request: lazy(() => {
      // Reading the requester marks the verdict as depending on it.
      const userInfo = reads(compiled, 'request', 'userInfo') ? request.userInfo : undefined;
      const object = request.operation === 'DELETE' ? null : subject.object;
      return { ...copyJson({ uid: '', ...request, userInfo }), object, oldObject };
    }),
  });
}
