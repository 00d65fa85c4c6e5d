import { expect, test } from 'vitest';
import { check, inspect } from '../../../functions/haproxy/checks/check.ts';
import { quote } from '../../../functions/haproxy/checks/syntax.ts';
import { compileTemplates } from '../../../shared/dry-run/index.ts';
import { Store } from '../../../shared/dry-run/model/store.ts';
import { runTrial } from '../../../shared/dry-run/trial.ts';
import { ampleTime } from '../../harness/haproxy.ts';
import { describeWith } from '../../harness/parts.ts';

const value = 'hunter-one "hunter-two"\nhunter-three';
const secret = { kind: 'Secret', metadata: { name: 'a' }, data: { key: btoa(value) } };
const READ = '{% assign text = resources.secrets[0].data.key | base64_decode %}';

async function saidAbout(lines) {
  const template = `${READ}listen main\n  bind 127.0.0.1:8080\n${lines}\n`;
  const render = compileTemplates({ files: { 'haproxy.cfg': { template } }, filters: { quote } });
  const trial = await runTrial(
    { render, inspect, check },
    { secrets: new Store([secret]) },
    ampleTime(),
  );
  return [...trial.problems(), ...trial.warningsAbout(secret)].join('\n');
}

describeWith(['haproxy'], 'Secret data', () => {
  test.each([
    ['an excerpt', 'description {{ text | quote }}\nnonsense', '3 | description [redacted]'],
    ['a line of a longer value', '.if 0\n{{ text }}\n.endif\nnonsense', '5 | [redacted]'],
    ['an alert', '{{ text | upcase | quote }}', 'haproxy.cfg:3 is refused; the reason is withheld'],
    ['part of a word', 'acl a {{ text | slice: 0, 10 }} 1', 'the reason is withheld'],
    ['fail', '{% fail text | url_encode %}', 'phase render: [redacted]'],
    ['warn', '{% warn resources.secrets[0], resources.secrets[0] | json %}', '"key":"[redacted]"'],
  ])('stays out of %s', async (_, lines, expected) => {
    const said = await saidAbout(lines);
    expect(said).toContain(expected);
    expect(said).not.toMatch(new RegExp(`hunter|${secret.data.key}`, 'i'));
  });

  test('stays out when it is encoded as a part of captured text', async () => {
    const said = await saidAbout(
      '{% capture login %}user:{{ text }}{% endcapture %}description {{ login | base64_encode }}\nnonsense',
    );
    expect(said).toContain('3 | description [redacted]');
    expect(said).not.toContain(btoa(`user:${value}`).slice(8, 24));
  });
});
