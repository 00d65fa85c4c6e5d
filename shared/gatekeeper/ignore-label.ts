// Without this rule, whoever may label a namespace could take it out of every constraint's reach.
import { Namespace } from '../kubernetes/resources.ts';
import { defineValidator } from '../policy/define.ts';
import { engineSet, type LoadedInput } from '../policy/loaded.ts';
import { matchesAnyGlob } from './match.ts';
import { IGNORE_LABEL } from './namespaces.ts';

const NAME = 'check-ignore-label';

/** The data are the globs of the namespaces that may have the label. */
export default ({ data: allowed }: LoadedInput<readonly string[]>) =>
  engineSet([[NAME, guardOf(allowed)]]);

function guardOf(allowed: readonly string[]) {
  return defineValidator({
    on: [Namespace],
    origin: { kind: 'Gatekeeper', name: NAME },
    objectSelector: { matchExpressions: [{ key: IGNORE_LABEL, operator: 'Exists' }] },
    bounded: true,
    validate({ object, oldObject, name, request, deny }) {
      const [has, had] = [object, oldObject].map(
        (one) => one?.metadata.labels?.[IGNORE_LABEL] !== undefined,
      );
      if (!has || had || request.atRest || matchesAnyGlob(allowed, name)) return;
      deny(
        `metadata.labels["${IGNORE_LABEL}"]`,
        `would exempt ${name} from every constraint; remove it, or ask for an exemption from ${NAME}`,
      );
    },
  });
}
