export const PALETTE = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --text: #1b2230; --faint: #5d6879; --rule: #dfe3ea;
  --deny: #c62f3e; --warn: #a86500; --skip: #5a6b8c; --pass: #1f8254;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #11151c; --card: #1a202a; --text: #e5e9f0; --faint: #98a3b5; --rule: #2c3442;
    --deny: #f4717f; --warn: #e8b04b; --skip: #93a5c9; --pass: #52c58e;
  }
}
.deny { --tone: var(--deny); --rank: 1 }
.warn { --tone: var(--warn); --rank: 2 }
.skip { --tone: var(--skip); --rank: 3 }
.pass { --tone: var(--pass); --rank: 4 }
`;

export const STYLE = `${PALETTE}
* { box-sizing: border-box }
body {
  display: flex; flex-direction: column; max-width: 70rem; margin: 0 auto; padding: 2rem 1rem;
  background: var(--page); color: var(--text); font: 15px/1.45 system-ui, sans-serif;
}
header { order: -1 }
h1 { margin: 0; font-size: 1.6rem }
.subject { margin: .2rem 0 1.2rem; color: var(--faint); overflow-wrap: anywhere }
.tile, table, article, .notice, .filters input, select {
  background: var(--card); border: 1px solid var(--rule); border-radius: 8px;
}
.notice, article { border-left: 4px solid var(--tone); overflow-wrap: anywhere }
.notice { margin: 0 0 .5rem; padding: .5rem .9rem }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(9rem, 1fr)); gap: .75rem; margin: 1rem 0 .75rem }
.tile { padding: .7rem 1rem; color: var(--faint); cursor: pointer }
.tile:has(:checked) { border-color: var(--tone) }
.tile input { margin: 0 .2rem 0 0; accent-color: var(--tone) }
.tile strong { display: block; color: var(--tone); font-size: 1.9rem; line-height: 1.2 }
table { width: 100%; padding: .6rem .4rem; border-spacing: 0; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .6rem; text-align: right; white-space: nowrap }
th { font-weight: 500 }
th:first-child { text-align: left }
th[scope=col], td.none { color: var(--faint) }
th[scope=col] { font-size: .8rem }
td { color: var(--tone) }
.bar { width: 100% }
svg { display: block; width: 100%; height: 14px; border-radius: 3px }
rect { fill: var(--tone) }
.filters { display: flex; flex-wrap: wrap; gap: .75rem; align-items: center; margin: 1.5rem 0 .75rem }
.filters input, select { padding: .5rem .75rem; color: inherit; font: inherit }
.filters input { flex: 1 1 16rem }
output, .place { color: var(--faint); font-size: .85rem }
main { display: flex; flex-direction: column; gap: .5rem }
article { order: var(--rank); padding: .65rem .9rem; content-visibility: auto; contain-intrinsic-size: auto 6rem }
h3 { display: inline; margin: 0 .4rem; font-size: 1rem }
.verdict { color: var(--tone); font-size: .78rem; letter-spacing: .04em; text-transform: uppercase }
.function { padding: .1rem .5rem; border: 1px solid var(--rule); border-radius: 1rem; font-size: .82rem; white-space: nowrap }
.place { float: right; margin-top: .15rem }
ul { clear: both; margin: 0; padding: 0; list-style: none }
li p { margin: .45rem 0 0; white-space: pre-wrap }
code {
  display: block; margin-top: .25rem; padding: .2rem .6rem; border-radius: 4px;
  background: var(--page); font: .85rem/1.5 ui-monospace, monospace;
}
code i { margin-right: .5rem; color: var(--faint); font-style: normal }
@media (max-width: 40rem) {
  th, td { padding: .25rem .3rem }
  .place { display: block; float: none }
}
`;

/** Only filters. Without scripts, the page still shows the summary and the findings. */
export const SCRIPT = `
const header = document.querySelector('header');
document.body.prepend(header);
const [search, select, output] = header.querySelectorAll('.filters > *');
const rows = [...document.querySelectorAll('article')].map((row) => [row, row.textContent.toLowerCase()]);
function filter() {
  const verdicts = [...header.querySelectorAll('.tile :checked')].map((box) => box.value);
  const words = search.value.toLowerCase().split(/\\s+/);
  let shown = 0;
  for (const [row, text] of rows) {
    const fits =
      verdicts.includes(row.className) &&
      ['', row.dataset.function].includes(select.value) &&
      words.every((word) => text.includes(word));
    row.hidden = !fits;
    if (fits) shown++;
  }
  output.textContent = 'Showing ' + shown.toLocaleString('en-US') + ' of ' + rows.length.toLocaleString('en-US');
}
header.addEventListener('input', filter);
filter();
`;
