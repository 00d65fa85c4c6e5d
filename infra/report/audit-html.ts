import { titleOf } from '../../shared/policy/label.ts';
import { AUDIT_SCRIPT } from './audit-script.ts';
import { AUDIT_STYLE } from './audit-style.ts';
import { json, visible, visibleLines } from './escape.ts';
import { describeMembers, type Finding, Findings, remarksOfFinding } from './findings.ts';
import { describeVerdict, type Format, type Heading, type Summary } from './format.ts';
import { noticesOf, number, oneLine, pageStart } from './html.ts';
import { keptIn } from './kept-in.ts';
import { matrixOf, TONES, toneOf, WORDS } from './matrix.ts';
import { type Standing, standingsOf } from './standings.ts';

/** Opens on clusters by policies. The findings are data, of which the page draws what is asked for. */
export function auditHtmlFormat(heading: Heading): Format {
  const findings = new Findings();
  const listsAll = heading.verbose || heading.compares;
  return {
    start: pageStart('gatehouse audit', AUDIT_STYLE, AUDIT_SCRIPT),
    add(object) {
      const { results, unjudged = [], cluster = heading.scope?.clusters[0]?.name } = object;
      const listed = results.filter(({ verdict }) => listsAll || verdict !== 'pass');
      // A comparison leaves out what neither config could judge, which must not read as unchanged.
      const unlisted = unjudged.filter(
        (one) => !listed.some((other) => titleOf(other) === titleOf(one)),
      );
      for (const result of [...listed, ...unlisted]) findings.add({ ...object, cluster }, result);
      return '';
    },
    end: (summary) => bodyOf(findings.sorted(), summary, heading),
  };
}

function bodyOf(findings: readonly Finding[], summary: Summary, heading: Heading): string {
  const { scope, subject, compares } = heading;
  const standings = standingsOf(summary, heading);
  const time = scope?.time.toISOString() ?? '';
  return `<header>
<p class="eyebrow">gatehouse audit${compares ? ' · only the verdicts that would flip' : ''}</p>
<h1>${oneLine(scope?.deployment ?? '')}</h1>
<p class="subject">${oneLine(subject)} · <time datetime="${time}">${time.slice(0, 16).replace('T', ' ')} UTC</time></p>
</header>
<div class="tiles">${tilesOf(findings, standings, summary, heading)}</div>
${matrixOf(findings, standings, compares)}
<div class="notices">${noticesOf(summary, heading)}</div>
<section id="findings">
<nav aria-label="Selection"></nav>
<div class="filters"><input type="search" aria-label="Search" placeholder="Filter by workload, namespace or message">${switchesOf(heading)}</div>
<noscript><p class="notice warn">The findings need JavaScript.</p></noscript>
<div class="panes">
<div><h2>Namespaces</h2><div id="namespaces"></div></div>
<div><h2>Workloads <output></output></h2><div id="workloads"></div></div>
</div>
</section>
<script type="application/json">${dataOf(findings)}</script>
<script>${AUDIT_SCRIPT}</script>
`;
}

function tilesOf(
  findings: readonly Finding[],
  standings: readonly Standing[],
  { tally }: Summary,
  { compares }: Heading,
): string {
  const workloadsWith = (tone: string) =>
    new Set(findings.filter((one) => toneOf(one) === tone).map(({ subject }) => json(subject)))
      .size;
  const [denied, warned] = [workloadsWith('deny'), workloadsWith('warn')];
  const judged = standings.filter(({ state }) => state === 'judged').length;
  const tile = (tone: string, figure: string, caption: string) =>
    `<p class="tile ${tone}"><strong>${figure}</strong> ${caption}</p>`;
  const newly = compares ? 'newly ' : '';
  return [
    tile(
      judged < standings.length ? 'unjudged' : '',
      `${judged} of ${standings.length}`,
      'clusters judged',
    ),
    tile(denied > 0 ? 'deny' : '', number(denied), `workloads ${newly}denied`),
    tile(warned > 0 ? 'warn' : '', number(warned), `workloads ${newly}warned`),
    tile('', number(tally.objects), 'objects read'),
  ].join('');
}

function switchesOf({ verbose, compares }: Heading): string {
  const listsAll = verbose || compares;
  return TONES.filter((tone) => listsAll || tone !== 'pass')
    .map((tone) => {
      const checked = listsAll || tone !== 'skip' ? ' checked' : '';
      return `<label class="${tone}"><input type="checkbox" value="${tone}"${checked}> ${WORDS[tone]}</label>`;
    })
    .join('');
}

/** Each text is written once, and the rows hold its index. No `<` is left to end the element. */
function dataOf(findings: readonly Finding[]): string {
  const texts = new Map<string, number>();
  const indexOf = (text: string) => keptIn(texts, text, () => texts.size);
  const rows = findings.map((finding) => {
    const { subject, result, names, owned } = finding;
    const { cluster = '', namespace = '', kind, name } = subject;
    const tone = toneOf(finding);
    const verdict = tone === 'unjudged' ? WORDS.unjudged : describeVerdict(result);
    const hasMore = [...owned.values()].reduce((sum, count) => sum + count, 0) > names.length;
    const examples = [...names, ...(hasMore ? ['…'] : [])].join(', ');
    const line = [
      cluster,
      namespace,
      kind,
      name,
      titleOf(result),
      tone,
      verdict,
      describeMembers(finding),
      examples,
    ];
    const paragraphs = [result.help ?? '', ...remarksOfFinding(finding)];
    return [...line.map(visible), ...paragraphs.map(visibleLines)].map(indexOf);
  });
  return json({ texts: [...texts.keys()], rows }).replaceAll('<', '\\u003c');
}
