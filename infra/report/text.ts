import { styleText } from 'node:util';
import { titleOf } from '../../shared/policy/label.ts';
import type { Result } from '../../shared/simulator/result.ts';
import { VERDICTS } from '../../shared/simulator/result.ts';
import type { Counts } from '../../shared/simulator/tally.ts';
import { visible } from './escape.ts';
import {
  caveatOf,
  describeObject,
  describePassedOver,
  describeTotals,
  describeVerdict,
  type Format,
  type Heading,
  type Remark,
  type ReportedObject,
  remarksWithChangesOf,
  type Summary,
} from './format.ts';

const COLOURS = { deny: 'red', warn: 'yellow', skip: 'cyan', pass: 'green' } as const;
const COLUMNS = [...VERDICTS, 'changed'] as const;
const MAX_SKIP_REASONS = 20;

/** How results that are worth listing are shown. */
export interface Listing {
  add(reported: ReportedObject, result: Result): string;
  /** What comes before the counts by function, and the lines that come after them. */
  end?(summary: Summary): { before: string; after: string[] };
}

/** For people. It lists denials and warnings, and counts the rest. */
export function textFormat(heading: Heading, listing: Listing = { add: blockOfObject }): Format {
  const listsAll = heading.verbose || heading.compares;
  const skips = new Map<string, number>();

  function countSkip(result: Result) {
    const own = `${titleOf(result)}: ${result.reason}`;
    const hasRoom = skips.has(own) || skips.size < MAX_SKIP_REASONS;
    const key = hasRoom ? own : 'for other reasons, which --verbose lists';
    skips.set(key, (skips.get(key) ?? 0) + 1);
  }

  return {
    start: '',
    add(reported) {
      const { results } = reported;
      if (listsAll) return results.map((result) => listing.add(reported, result)).join('');
      results.filter(({ verdict }) => verdict === 'skip').forEach(countSkip);
      const objections = results.filter(({ verdict }) => verdict === 'deny' || verdict === 'warn');
      return objections.map((result) => listing.add(reported, result)).join('');
    },
    end(summary) {
      const { tally, passedOver } = summary;
      const skipped = [...skips].map(([why, count]) => `skipped ${count} × ${visible(why)}`);
      const unread = passedOver.map((part) => visible(describePassedOver(part)));
      const totals = [
        styleText('bold', describeTotals(tally, heading)),
        caveatOf(summary, heading),
      ];
      const last = totals.filter(Boolean).join('; ');
      const { before = '', after = [] } = listing.end?.(summary) ?? {};
      const parts = [tableOf('function', tally.byFunction), skipped, unread, after, [last]].filter(
        ({ length }) => length > 0,
      );
      return `${before}${parts.map((lines) => lines.join('\n')).join('\n\n')}\n`;
    },
  };
}

function blockOfObject(reported: ReportedObject, result: Result): string {
  const origin = reported.template ? `, from ${reported.template}` : '';
  return blockOf(reported, result, remarksWithChangesOf(result), origin);
}

/** `suffix` ends the first line. */
export function blockOf(
  reported: Omit<ReportedObject, 'results'>,
  result: Omit<Result, 'violations'>,
  remarks: readonly Remark[],
  suffix: string,
): string {
  const verdict = styleText(COLOURS[result.verdict], describeVerdict(result));
  const object = styleText('bold', visible(describeObject(reported)));
  const lines = remarks.flatMap((remark) => linesOf(remark, reported));
  const help = result.help?.split('\n').map((line) => `  ${visible(line)}`) ?? [];
  const heading = `${verdict}  ${visible(titleOf(result))}  ${object}${visible(suffix)}`;
  return `${[heading, ...lines, ...help].join('\n')}\n\n`;
}

/** Every line starts with text of our own, so that a message cannot pose as another result. */
function linesOf(
  { text, line, excerpt }: Remark,
  reported: Pick<ReportedObject, 'file' | 'line'>,
): string[] {
  const [first, ...more] = text.split('\n').map(visible);
  const place = reported.file ? `${visible(reported.file)}:${line ?? reported.line}:` : '-';
  return [
    `  ${place} ${first}`,
    ...more.map((rest) => `    | ${rest}`),
    ...(excerpt ? [styleText('dim', `    ${line} | ${visible(excerpt)}`)] : []),
  ];
}

export function tableOf(title: string, byName: ReadonlyMap<string, Counts>): string[] {
  if (byName.size === 0) return [];
  const width = Math.max(title.length, ...[...byName.keys()].map(({ length }) => length));
  const row = (name: string, cells: readonly (string | number)[]) =>
    name.padEnd(width) + cells.map((cell) => String(cell).padStart(9)).join('');
  const rows = [...byName].map(([name, counts]) =>
    row(
      visible(name),
      COLUMNS.map((column) => counts[column]),
    ),
  );
  return [styleText('dim', row(title, COLUMNS)), ...rows];
}
