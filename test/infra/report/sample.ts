import { reportOn, simulatorFor } from '../../harness/check.ts';
import { namespace, pod } from '../../harness/objects.ts';
import { policies } from '../../harness/policies.ts';

/** Markup for HTML, XML and SARIF, then what drives a terminal or a CI log. */
export const HOSTILE =
  '</script><img src=x onerror="document.title=1">]]>&amp;\'[a](https://example.com){0}\x1b[2J\x00\x9b\u202e\ud800\r\n::error::x';
export const HOSTILE_FILE = 'a b/<i>#1%\x1b.yaml';

const ECHO = `import { defineValidator, Pod } from 'gatehouse';
  export default defineValidator({ on: [Pod], validate({ object, deny, warn }) {
    const { say } = object.metadata.annotations ?? {};
    if (say) { deny(say, say); warn(say); }
  } });`;

const functions = {
  'pod-naming': { params: { pattern: 'kuku' }, mode: 'warn' },
  'pod-security': {},
  frozen: { use: './frozen.ts' },
  echo: { use: './echo.ts' },
};
const simulator = simulatorFor({ functions }, { ...policies, 'echo.ts': ECHO });

const asLines = (objects) => objects.map((object) => JSON.stringify(object)).join('\n');

/** Every verdict, an object that no policy concerns, and a document that cannot be read. */
export function ordinaryReport(output, options) {
  const input = `${asLines([pod('kuku-1'), namespace('shop')])}
---
apiVersion: v1
kind: Pod
metadata: {name: web-1, namespace: shop}
spec:
  hostPID: true
---
a: "open`;
  return reportOn(input, [simulator], { output, warnings: ['an exemption expires'], ...options });
}

export function hostileReport(output) {
  const hostile = pod({ name: HOSTILE, namespace: HOSTILE, annotations: { say: HOSTILE } });
  const input = `${asLines([hostile])}
---
apiVersion: v1
kind: Pod
metadata: {name: kuku-1}
spec: {hostPID: true} # <img src=x>\x1b[2J
---
a: "open`;
  return reportOn(input, [simulator], { output, file: HOSTILE_FILE, warnings: [HOSTILE] });
}
