import { expect, test } from 'vitest';
import { doubtsAboutFields } from '../../../../functions/haproxy/fields/doubts.ts';
import { parseTemplates } from '../../../../shared/dry-run/templates/compile.ts';
import { Ingress, Service } from '../../../../shared/index.ts';
import { ampleTime } from '../../../harness/haproxy.ts';

function doubtsAbout(template, snippets, selectors) {
  const { templates } = parseTemplates({ files: { main: { template } }, snippets });
  const watches = { ins: { resource: Ingress, ...selectors }, svcs: { resource: Service } };
  return doubtsAboutFields(templates, watches, { ...ampleTime(), cluster: {} });
}
const inLoop = (body) => `{% for i in resources.ins %}${body}{% endfor %}`;

test('a doubt names the place, the field and what there is', async () => {
  expect(await doubtsAbout(inLoop('\n{{ i.spec.rulez }}\n{{ i.spec.rules.host }}'))).toEqual([
    'main:2: Ingress.spec has no field "rulez"; it has rules, defaultBackend, ingressClassName, tls',
    'main:3: Ingress.spec.rules has no field "host"; it is a list, so loop over it',
  ]);
});

test.each([
  ['{{ resources.ins[0].spec.x }}', 'Ingress.spec'],
  ['{{ resources.ins.first["spec"].x }}', 'Ingress.spec'],
  [inLoop('{% if false %}{% elsif 1 == i.metadata.x %}{% endif %}'), 'Ingress.metadata'],
  [inLoop('{% for r in i.spec.rules %}{{ r.http.x }}{% endfor %}'), 'Ingress.spec.rules[].http'],
  [
    inLoop('{% assign m = nil %}{% assign m = i.metadata %}{{ "" | append: m.x }}'),
    'Ingress.metadata',
  ],
  [inLoop('{% liquid\nassign s = i.spec\necho s.x %}'), 'Ingress.spec'],
  [inLoop('{{ i.metadata.labels.a.x }}'), 'Ingress.metadata.labels.*'],
  [inLoop('{{ i.metadata.labels[i.x] }}'), 'Ingress'],
  [inLoop('{% file "a" %}{% warn i, i.x %}{% endfile %}'), 'Ingress'],
  [inLoop('{% fail i.x %}'), 'Ingress'],
  ['{% assign s = resources.svcs | get_single: "a", "b" %}{{ s.spec.x }}', 'Service.spec'],
  ['{{ resources.svcs | fetch: "a" | where: "spec.x", 1 }}', 'Service.spec'],
  ['{% assign all = resources.svcs | map: "spec" %}{{ all[0].x }}', 'Service.spec'],
  [inLoop('{% render "part", o: i.spec %}'), 'Ingress.spec'],
  [inLoop('{% render "part" with i.spec as o %}'), 'Ingress.spec'],
  [inLoop('{% render "part" for i.spec.tls as o %}'), 'Ingress.spec.tls[]'],
  [inLoop('{% render_glob "p*", o: i.status %}'), 'Ingress.status'],
  ['{% for o in resources.svcs %}{% include "part" %}{% endfor %}', 'Service'],
])('%j is followed to %s', async (template, path) => {
  expect(await doubtsAbout(template, { part: '{{ o.x }}' })).toEqual([
    expect.stringContaining(`: ${path} has no field "x"`),
  ]);
});

test.each([
  inLoop(
    '{{ i.kind }}{{ i.metadata.annotations["a/b"] }}{{ i.spec.rules.size }}{{ i.spec[key].x }}',
  ),
  inLoop('{% for pair in i.metadata.labels %}{{ pair[0] }}{{ forloop.index }}{% endfor %}'),
  inLoop(
    '{% assign o = i %}{% if a %}{% assign o = resources.svcs[0] %}{% endif %}{{ o.spec.tls }}{{ o.spec.ports }}',
  ),
  `${inLoop('')}{{ i.x }}`,
  inLoop('{% render "other" %}'),
  inLoop('{% render "again", o: i %}'),
  '{% assign groups = resources.ins | group_by: "kind" %}{{ groups[0].items }}',
])('%j raises none', async (template) => {
  const snippets = { other: '{{ i.x }}', again: '{% render "again", o: o %}{% include "again" %}' };
  expect(await doubtsAbout(template, snippets)).toEqual([]);
});

test("a store's own paths are checked too", async () => {
  const selectors = { fieldSelector: 'spec.class=a', indexBy: ['spec.rules[0].host', 'nam'] };
  expect(await doubtsAbout('', {}, selectors)).toEqual([
    expect.stringContaining('spec.watchedResources.ins.indexBy: Ingress has no field "nam"'),
    expect.stringContaining('ins.fieldSelector: Ingress.spec has no field "class"'),
  ]);
});
