import { createHash } from 'node:crypto';
import { titleOf } from '../../shared/policy/label.ts';
import type { Result } from '../../shared/simulator/result.ts';
import { VERDICTS } from '../../shared/simulator/result.ts';
import type { Counts } from '../../shared/simulator/tally.ts';
import { describeProblem } from '../problems.ts';
import { markup, visible } from './escape.ts';
import {
  describeObject,
  describePassedOver,
  describeUnjudged,
  describeVerdict,
  type Format,
  type Heading,
  type Remark,
  type ReportedObject,
  remarksWithChangesOf,
  type Summary,
} from './format.ts';
import { SCRIPT, STYLE } from './html-assets.ts';

const hashOf = (code: string) => `'sha256-${createHash('sha256').update(code).digest('base64')}'`;
export const oneLine = (text: string) => markup(visible(text));
export const number = (count: number) => count.toLocaleString('en-US');

/** Up to the body of a page that can load nothing, and run nothing but `script`. */
export function pageStart(title: string, style: string, script: string): string {
  const policy = `default-src 'none'; style-src ${hashOf(style)}; script-src ${hashOf(script)}`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>${title}</title>
<style>${style}</style>
<body>
`;
}

/** The summary is written last, and shown first. */
export function htmlFormat(heading: Heading): Format {
  return {
    start: `${pageStart(`gatehouse ${heading.command}`, STYLE, SCRIPT)}<main>\n`,
    add: (reported) => reported.results.map((result) => rowOf(reported, result, heading)).join(''),
    end: (summary) => `</main>\n${headerOf(summary, heading)}\n<script>${SCRIPT}</script>\n`,
  };
}

function rowOf(reported: ReportedObject, result: Result, heading: Heading): string {
  const { file, line, template } = reported;
  const { verdict } = result;
  const name = oneLine(titleOf(result));
  const place = [file && `${file}:${line}`, template].filter(Boolean).join(' · ');
  const remarks = remarksWithChangesOf(result);
  const hidden = isShownAtFirst(verdict, heading) ? '' : ' hidden';
  return `<article class="${verdict}" data-function="${name}"${hidden}>
<b class="verdict">${describeVerdict(result)}</b> <h3>${oneLine(describeObject(reported))}</h3> <span class="function">${name}</span> <span class="place">${oneLine(place)}</span>
${remarks.length > 0 ? `<ul>${remarks.map(itemOf).join('')}</ul>` : ''}</article>\n`;
}

function itemOf({ text, line, excerpt }: Remark): string {
  const source = excerpt ? `<code><i>${line}</i> ${oneLine(excerpt)}</code>` : '';
  return `<li><p>${markup(text)}</p>${source}</li>`;
}

function isShownAtFirst(verdict: string, { verbose, compares }: Heading): boolean {
  return verdict !== 'pass' || verbose || compares;
}

function headerOf(summary: Summary, heading: Heading): string {
  const { tally } = summary;
  const functions = [...tally.byFunction].sort(
    ([, a], [, b]) => b.deny - a.deny || b.warn - a.warn,
  );
  const largest = Math.max(1, ...functions.map(([, counts]) => sumOf(counts)));
  const tiles = VERDICTS.map((verdict) => {
    const checked = isShownAtFirst(verdict, heading) ? ' checked' : '';
    return `<label class="tile ${verdict}"><input type="checkbox" value="${verdict}"${checked}> ${verdict} <strong>${number(tally.total[verdict])}</strong></label>`;
  });
  const scope = heading.compares ? ' · only the verdicts that would flip' : '';
  const columns = VERDICTS.map((verdict) => `<th scope="col">${verdict}</th>`).join('');
  return `<header>
<h1>gatehouse ${heading.command}</h1>
<p class="subject">Objects: ${number(tally.objects)} · ${oneLine(heading.subject)}${scope}</p>
${noticesOf(summary, heading)}
<div class="tiles">${tiles.join('')}</div>
<table aria-label="Verdicts by function"><tr><th scope="col">function</th><td></td>${columns}</tr>
${functions.map(([name, counts]) => barOf(oneLine(name), counts, largest)).join('\n')}
</table>
<div class="filters">
<input type="search" aria-label="Search" placeholder="Filter by name, namespace, file or message">
<select aria-label="Function"><option value="">All functions</option>${functions.map(([name]) => `<option>${oneLine(name)}</option>`).join('')}</select>
<output></output>
</div>
</header>`;
}

export function noticesOf(summary: Summary, heading: Heading): string {
  const { problems, passedOver } = summary;
  const unjudged = describeUnjudged(summary);
  const notices = [
    ...problems.map(
      (problem) =>
        `<p class="notice deny"><b>Not judged:</b> ${oneLine(describeProblem(problem))}</p>`,
    ),
    ...[...(unjudged ? [unjudged] : []), ...heading.warnings].map(
      (warning) => `<p class="notice warn">${oneLine(warning)}</p>`,
    ),
    ...(passedOver.length > 0 ? [noticeOf(passedOver)] : []),
  ];
  return notices.join('\n');
}

function noticeOf(passedOver: Summary['passedOver']): string {
  const items = passedOver.map((part) => `<li>${oneLine(describePassedOver(part))}</li>`);
  return `<details class="notice skip"><summary>Parts of the input were passed over</summary><ul>${items.join('')}</ul></details>`;
}

function sumOf(counts: Counts): number {
  return VERDICTS.reduce((sum, verdict) => sum + counts[verdict], 0);
}

function barOf(name: string, counts: Counts, largest: number): string {
  let start = 0;
  const parts = VERDICTS.filter((verdict) => counts[verdict] > 0).map((verdict) => {
    const x = start;
    start += counts[verdict];
    return `<rect class="${verdict}" x="${x}" width="${counts[verdict]}" height="1"/>`;
  });
  const cells = VERDICTS.map(
    (verdict) =>
      `<td class="${counts[verdict] > 0 ? verdict : 'none'}">${number(counts[verdict])}</td>`,
  );
  const bar = `<svg viewBox="0 0 ${largest} 1" preserveAspectRatio="none" aria-hidden="true">${parts.join('')}</svg>`;
  return `<tr><th scope="row">${name}</th><td class="bar">${bar}</td>${cells.join('')}</tr>`;
}
