/**
 * Draws the selected findings, a page at a time, so that their number hardly matters. Every text
 * enters the document as a text node.
 */
export const AUDIT_SCRIPT = `
const PAGE = 50;
const TONES = ['deny', 'warn', 'unjudged', 'skip', 'pass'];
const LEVELS = ['cluster', 'policy', 'namespace'];
const find = (selector) => document.querySelector(selector);
const number = (count) => count.toLocaleString('en-US');
const { texts, rows } = JSON.parse(find('script[type="application/json"]').textContent);
const lowered = texts.map((text) => text.toLowerCase());
const hasSeveralClusters = document.querySelectorAll('tbody tr').length > 1;
const findings = rows.map((row) => {
  const [cluster, namespace, kind, name, policy, tone, verdict, members, examples, help, ...remarks] =
    row.map((at) => texts[at]);
  const workload = row.slice(0, 4).join();
  return { row, workload, cluster, namespace, kind, name, policy, tone, verdict, members, examples, help, remarks };
});

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function link(selection, className, ...children) {
  const pairs = Object.entries(selection).filter(([, value]) => value !== undefined);
  return Object.assign(element('a', className, ...children), { href: '#' + (String(new URLSearchParams(pairs)) || 'all') });
}

function selectionIn(hash) {
  const params = new URLSearchParams(hash.slice(1));
  return Object.fromEntries(LEVELS.map((level) => [level, params.get(level) ?? undefined]));
}

function groupsOf(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(item[key])) groups.set(item[key], []);
    groups.get(item[key]).push(item);
  }
  return [...groups.values()];
}

/** Each with the findings of one workload, the gravest first. */
function workloadsOf(items) {
  return groupsOf(items, 'workload')
    .map((own) => {
      const rank = own.reduce((least, { tone }) => Math.min(least, TONES.indexOf(tone)), TONES.length);
      return { own, rank, tone: TONES[rank], namespace: own[0].namespace };
    })
    .sort((a, b) => a.rank - b.rank);
}

function fill(list, items, draw, from = 0) {
  if (from === 0) list.replaceChildren();
  list.append(...items.slice(from, from + PAGE).map(draw));
  const left = items.length - from - PAGE;
  if (left <= 0) return;
  const more = element('button', '', 'Show ' + Math.min(PAGE, left) + ' more of ' + number(left));
  more.onclick = () => {
    more.remove();
    fill(list, items, draw, from + PAGE);
  };
  list.append(more);
}

function drawFinding({ tone, verdict, policy, members, examples, help, remarks }) {
  return element('article', tone,
    element('h3', '', element('b', 'verdict', verdict), ' ', policy, ' ', element('span', 'faint', members)),
    element('ul', '', ...remarks.map((text) => element('li', '', text))),
    examples && element('p', 'faint', examples),
    help && element('p', 'faint', help));
}

function drawWorkload({ own, tone }, _, page) {
  const [{ cluster, namespace, kind, name, members }] = own;
  const place = [hasSeveralClusters && cluster, namespace, members].filter(Boolean).join(' · ');
  const chips = own.slice(0, 3).map((one) => element('span', 'chip ' + one.tone, one.policy));
  const details = element('details', tone, element('summary', '',
    element('span', 'who', element('span', 'faint', kind), ' ', element('strong', '', name), element('small', 'faint', place)),
    element('span', 'chips', ...chips, own.length > 3 && element('span', 'faint', '+' + (own.length - 3)))));
  details.addEventListener('toggle', () => details.append(...own.map(drawFinding)), { once: true });
  details.open = page.length === 1;
  return details;
}

function drawNamespace(workloads, selection, most) {
  const [{ namespace }] = workloads;
  const isChosen = selection.namespace === namespace;
  const parts = groupsOf(workloads, 'tone').map((same) => {
    const part = element('i', same[0].tone);
    part.style.width = (100 * same.length) / most + '%';
    return part;
  });
  return link({ ...selection, namespace: isChosen ? undefined : namespace }, isChosen ? 'chosen' : '',
    element('span', '', namespace || '(cluster-wide)'), element('span', 'faint', number(workloads.length)), element('span', 'bar', ...parts));
}

function drawSelection(selection) {
  const steps = LEVELS.filter((level) => selection[level] !== undefined).map((level) => {
    const step = link({ ...selection, [level]: undefined }, 'step', element('span', 'faint', level), ' ', selection[level] || '(cluster-wide)');
    return Object.assign(step, { title: 'Drop this ' + level });
  });
  find('nav').replaceChildren(link({}, '', 'All findings'), ...steps);
  const chosen = selectionKey(selection);
  find('table .chosen')?.classList.remove('chosen');
  linksOfTable.get(chosen)?.classList.add('chosen');
}

const selectionKey = ({ cluster, policy }) => JSON.stringify([cluster, policy]);
const linksOfTable = new Map([...document.querySelectorAll('table a')].map((one) => [selectionKey(selectionIn(one.hash)), one]));

function draw() {
  const selection = selectionIn(location.hash);
  const isSelected = (item, level) => selection[level] === undefined || selection[level] === item[level];
  const tones = [...document.querySelectorAll('.filters :checked')].map((box) => box.value);
  const words = find('[type=search]').value.toLowerCase().split(/\\s+/).filter(Boolean);
  const hits = words.map((word) => lowered.map((text) => text.includes(word)));
  const selected = findings.filter((one) => isSelected(one, 'cluster') && isSelected(one, 'policy'));
  const workloads = workloadsOf(
    selected.filter(({ tone, row }) => tones.includes(tone) && hits.every((hit) => row.some((at) => hit[at]))));
  const namespaces = groupsOf(workloads, 'namespace').sort((a, b) => a[0].rank - b[0].rank || b.length - a.length);
  const most = namespaces.reduce((largest, { length }) => Math.max(largest, length), 1);
  const shown = workloads.filter((one) => isSelected(one, 'namespace'));
  drawSelection(selection);
  fill(find('#namespaces'), namespaces, (one) => drawNamespace(one, selection, most));
  fill(find('#workloads'), shown, drawWorkload);
  find('output').textContent = number(shown.length);
  if (shown.length > 0) return;
  const why = selected.length > 0 ? 'The filters above hide every finding of this selection.' : 'No findings are recorded for this selection.';
  find('#workloads').append(element('p', 'empty faint', why));
}

addEventListener('hashchange', draw);
find('.filters').addEventListener('input', draw);
find('table').addEventListener('click', ({ target }) => target.closest('a') && find('#findings').scrollIntoView());
draw();
`;
