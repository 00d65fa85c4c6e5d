import { PALETTE } from './html-assets.ts';

export const AUDIT_STYLE = `${PALETTE}
:root { --unjudged: #7048c4; --accent: #2458d6 }
@media (prefers-color-scheme: dark) { :root { --unjudged: #b79cf5; --accent: #82a9ff } }
@media (prefers-reduced-motion: no-preference) { html { scroll-behavior: smooth } }
.unjudged { --tone: var(--unjudged) }
* { box-sizing: border-box }
body {
  max-width: 80rem; margin: 0 auto; padding: 2rem 1.25rem;
  background: var(--page); color: var(--text); font: 14px/1.45 system-ui, sans-serif;
  font-variant-numeric: tabular-nums;
}
h1, h2, h3, p, ul, figure { margin: 0 }
a { color: inherit; text-decoration: none }
h1 { font-size: 1.8rem; line-height: 1.25 }
h2, .eyebrow { color: var(--faint); font-size: .72rem; font-weight: 600; letter-spacing: .07em; text-transform: uppercase }
.subject, .faint, small, figcaption { color: var(--faint) }
.subject, .notice, details, nav { overflow-wrap: anywhere }
.tile, figure, .notice, details, [type=search], button, .step, .empty {
  background: var(--card); border: 1px solid var(--rule); border-radius: 10px;
}
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(9.5rem, 1fr)); gap: .75rem; margin: 1.25rem 0 .75rem }
.tile { padding: .75rem 1rem; color: var(--faint) }
.tile strong { display: block; color: var(--tone, var(--text)); font-size: 1.7rem; line-height: 1.2 }

figure { padding: .75rem }
.scroller { max-height: 75vh; overflow: auto }
table { width: 100%; border-spacing: 0 }
td, th { padding: 2px }
thead { position: sticky; top: 0; z-index: 2; background: var(--card) }
th[scope=col] { width: 9rem; min-width: 6rem; padding: .25rem .3rem .5rem; font-size: .78rem; font-weight: 500; vertical-align: bottom }
th[scope=col] a { display: block; max-width: 9rem; margin: auto; overflow-wrap: anywhere }
th[scope=row], thead td { position: sticky; left: 0; z-index: 1; width: 9rem; padding: 0 1.25rem 0 .4rem; background: var(--card); text-align: left; white-space: nowrap }
th small { display: block; color: var(--tone, var(--faint)); font-size: .72rem; font-weight: 400; line-height: 1.1 }
th a:hover, th a.chosen, nav a:hover { color: var(--accent); text-decoration: underline }
.cell {
  position: relative; display: grid; place-items: center; height: 2.4rem; border-radius: 6px; color: var(--tone, var(--faint));
  background: color-mix(in srgb, var(--tone, var(--faint)) var(--depth, 8%), var(--card));
}
.shade1 { --depth: 16% } .shade2 { --depth: 32% } .shade3 { --depth: 52% } .shade4 { --depth: 100% }
.cell.deny, .cell.warn { color: var(--text); font-weight: 600 }
.cell.shade4:is(.deny, .warn) { color: var(--card) }
.cell.pass, .cell.skip { --depth: 12% }
.cell.unjudged {
  background: repeating-linear-gradient(135deg, color-mix(in srgb, var(--tone) 16%, var(--card)) 0 6px, var(--card) 6px 12px);
  font-weight: 600;
}
.cell.whole { justify-items: start; padding: 0 1rem }
.cell b { position: absolute; top: 5px; right: 5px; width: 9px; height: 9px; border: 1px solid var(--card); border-radius: 50%; background: var(--tone) }
.cell b + b { right: 17px }
a.cell:hover, .cell.chosen { outline: 2px solid var(--accent); outline-offset: -1px }
figcaption { display: flex; flex-wrap: wrap; gap: .25rem 1rem; padding: .6rem .4rem 0; font-size: .78rem }
figcaption span { flex: 1 1 20rem }
figcaption i { font-style: normal }
figcaption i::before { content: ''; display: inline-block; width: .65rem; height: .65rem; margin-right: .35rem; border-radius: 3px; background: var(--tone) }
.notices { max-height: 16rem; overflow: auto }
.notice { margin-top: .5rem; padding: .5rem .9rem; border-left: 4px solid var(--tone) }
.notice.deny { --tone: var(--unjudged) }

#findings { min-height: 100vh; padding-top: 1.75rem }
nav, .filters { display: flex; flex-wrap: wrap; gap: .5rem 1rem; align-items: center; margin-bottom: .75rem }
nav { gap: .5rem; min-height: 2rem }
nav a:first-child { margin-right: .5rem; font-size: 1.15rem; font-weight: 600 }
.step { padding: .2rem .7rem; border-radius: 1rem }
.step::after { content: ' ×'; color: var(--faint) }
[type=search] { flex: 1 1 18rem; padding: .5rem .8rem; color: inherit; font: inherit }
label { white-space: nowrap; cursor: pointer }
[type=checkbox] { margin: 0; accent-color: var(--tone); vertical-align: -.1em }
.panes { display: grid; grid-template-columns: 16rem minmax(0, 1fr); gap: 1.5rem }
h2 { margin: .5rem 0 }
#namespaces a { display: grid; grid-template-columns: minmax(0, 1fr) auto; gap: .2rem .5rem; padding: .4rem .6rem .5rem; border-radius: 8px; overflow-wrap: anywhere }
#namespaces a:hover, #namespaces .chosen { background: var(--card) }
#namespaces .chosen { outline: 2px solid var(--accent); outline-offset: -2px }
.bar { display: flex; grid-column: 1 / -1; height: 5px; border-radius: 3px; overflow: hidden; background: var(--rule) }
.bar i { min-width: 2px; background: var(--tone) }
#workloads details { margin-bottom: .4rem; border-left: 4px solid var(--tone) }
#workloads summary { display: flex; flex-wrap: wrap; gap: .3rem .6rem; align-items: center; padding: .5rem .8rem; cursor: pointer }
#workloads summary::before { content: '›'; color: var(--faint); font-size: 1.2rem }
#workloads [open] summary::before { rotate: 90deg }
.who { flex: 1 1 12rem }
.who small { display: block }
.chips { display: flex; flex-wrap: wrap; gap: .3rem; font-size: .78rem }
.chip { padding: .05rem .55rem; border-radius: 1rem; background: color-mix(in srgb, var(--tone) 12%, var(--card)); color: var(--tone) }
article { padding: .6rem .9rem .7rem 1.85rem; border-top: 1px solid var(--rule) }
h3 { font-size: .9rem }
h3 .faint { margin-left: .4rem; font-weight: 400 }
.verdict { margin-right: .3rem; color: var(--tone); font-size: .72rem; letter-spacing: .05em; text-transform: uppercase }
article ul { padding: 0; list-style: none }
article li { margin-top: .3rem; padding: .3rem .6rem; border-radius: 6px; background: var(--page); font: .8rem/1.5 ui-monospace, monospace; white-space: pre-wrap }
article p { margin-top: .35rem; font-size: .78rem; white-space: pre-wrap }
button { width: 100%; padding: .5rem; color: var(--accent); font: inherit; cursor: pointer }
.empty { padding: 2rem; text-align: center }
@media (max-width: 46rem) {
  .panes { grid-template-columns: minmax(0, 1fr) }
  #namespaces { max-height: 14rem; overflow: auto }
}
`;
