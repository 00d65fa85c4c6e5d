import { titleOf } from '../../shared/policy/label.ts';
import { visible } from './escape.ts';
import type { Finding } from './findings.ts';
import { counted } from './format.ts';
import { number, oneLine } from './html.ts';
import { keptIn } from './kept-in.ts';
import type { Standing } from './standings.ts';

/** The gravest first. A `skip` for want of an answer is told apart from one by choice. */
export const TONES = ['deny', 'warn', 'unjudged', 'skip', 'pass'] as const;
type Tone = (typeof TONES)[number];
export const WORDS = {
  deny: 'denied',
  warn: 'warned',
  unjudged: 'not judged',
  skip: 'skipped',
  pass: 'passed',
};
const SHADES = 4;

/** How many workloads have each tone. */
type Cell = Partial<Record<Tone, number>>;

interface Drawing {
  readonly compares: boolean;
  /** The largest count of any cell, which gets the deepest shade. */
  readonly most: number;
}

export function toneOf({ result, isUnjudged }: Finding): Tone {
  return isUnjudged ? 'unjudged' : result.verdict;
}

/** A row for each cluster and a column for each policy, with the policies that object most first. */
export function matrixOf(
  findings: readonly Finding[],
  standings: readonly Standing[],
  compares: boolean,
): string {
  const cells = new Map<string, Cell>();
  const columns = new Map(
    standings.flatMap(({ policies }) => policies.map((title): [string, Cell] => [title, {}])),
  );
  let most = 1;
  for (const finding of findings) {
    const [tone, policy] = [toneOf(finding), titleOf(finding.result)];
    const cell = keptIn(cells, `${finding.subject.cluster} ${policy}`, (): Cell => ({}));
    for (const counts of [cell, keptIn(columns, policy, (): Cell => ({}))])
      counts[tone] = (counts[tone] ?? 0) + 1;
    most = Math.max(most, cell.deny ?? 0, cell.warn ?? 0);
  }
  const policies = [...columns]
    .sort(([, a], [, b]) => (b.deny ?? 0) - (a.deny ?? 0) || (b.warn ?? 0) - (a.warn ?? 0))
    .map(([title]) => title);
  const rows = standings.map((standing) => {
    const { name, state, tally } = standing;
    const note = [
      state === 'judged' ? [] : state,
      state === 'not judged' ? [] : `${number(tally.objects)} objects`,
    ].flat();
    const head = `<th scope="row">${linkTo({ cluster: name })}${oneLine(name)}</a><small${state === 'judged' ? '' : ' class="unjudged"'}>${note.join(' · ')}</small></th>`;
    const body =
      state === 'not judged'
        ? `<td colspan="${policies.length || 1}"><span class="cell unjudged whole">not judged</span></td>`
        : policies
            .map((policy) =>
              cellOf(standing, policy, cells.get(`${name} ${policy}`) ?? {}, { compares, most }),
            )
            .join('');
    return `<tr>${head}${body}</tr>`;
  });
  const heads = policies.map(
    (policy) => `<th scope="col">${linkTo({ policy })}${oneLine(policy)}</a></th>`,
  );
  return `<figure>
<div class="scroller"><table aria-label="Clusters by policies"><thead><tr><td></td>${heads.join('')}</tr></thead>
<tbody>${rows.join('\n')}</tbody></table></div>
<figcaption><span>A number counts workloads. Choose a cell, a cluster or a policy.</span>${TONES.map((tone) => `<i class="${tone}">${WORDS[tone]}</i>`).join('')}</figcaption>
</figure>`;
}

function cellOf(standing: Standing, policy: string, cell: Cell, drawing: Drawing): string {
  if (!standing.policies.includes(policy)) return '<td><span class="cell">off</span></td>';
  const listed = TONES.filter((tone) => cell[tone]);
  const counts = listed.map((tone) => `${counted(cell[tone] ?? 0, 'workload')} ${WORDS[tone]}`);
  const { look, figure, words } = faceOf(standing, policy, cell, drawing);
  const label = oneLine(
    `${standing.name}, ${policy}: ${[...(words ? [words] : []), ...counts].join(', ')}`,
  );
  const gravest = listed[0];
  const lesser = listed.filter(
    (tone) => tone !== gravest && (tone === 'warn' || tone === 'unjudged'),
  );
  const dots = lesser.map((tone) => `<b class="${tone}"></b>`).join('');
  const attributes = ` class="cell ${look}" title="${label}" aria-label="${label}"`;
  return `<td>${linkTo({ cluster: standing.name, policy }, attributes)}${figure}${dots}</a></td>`;
}

/** Only what was read in full, and judged, is drawn as clean. */
function faceOf(
  { state, tally }: Standing,
  policy: string,
  cell: Cell,
  { compares, most }: Drawing,
) {
  const countOf = (tone: Tone) => {
    const count = cell[tone] ?? 0;
    const shade = Math.min(SHADES, Math.ceil(SHADES * Math.sqrt(count / most)));
    return { look: `${tone} shade${shade}`, figure: number(count), words: '' };
  };
  const objection = TONES.slice(0, 3).find((tone) => cell[tone]);
  if (objection) return countOf(objection);
  if (state !== 'judged')
    return { look: 'unjudged', figure: '?', words: 'no objection to the part that was judged' };
  if (compares && cell.pass) return countOf('pass');
  if (!compares && tally.byFunction.get(policy)?.pass)
    return { look: 'pass', figure: '✓', words: 'no objection' };
  if (cell.skip) return countOf('skip');
  return { look: '', figure: '–', words: compares ? 'no change' : 'nothing to judge' };
}

/** The page keeps its selection in the fragment, so that Back works and a view can be shared. */
function linkTo(selection: Record<string, string>, attributes = ''): string {
  const pairs = Object.entries(selection).map(([key, value]): [string, string] => [
    key,
    visible(value),
  ]);
  return `<a href="#${oneLine(String(new URLSearchParams(pairs)))}"${attributes}>`;
}
