import { styleText } from 'node:util';
import { titleOf } from '../../shared/policy/label.ts';
import type { Result } from '../../shared/simulator/result.ts';
import { VERDICTS } from '../../shared/simulator/result.ts';
import type { Tally } from '../../shared/simulator/tally.ts';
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
  remarksOf,
} from './format.ts';

const COLOURS = { deny: 'red', warn: 'yellow', skip: 'cyan', pass: 'green' } as const;
const COLUMNS = [...VERDICTS, 'changed'] as const;
const MAX_SKIP_REASONS = 20;

/** For people. It lists denials and warnings, and counts the rest. */
export function textFormat(heading: Heading): Format {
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
      if (listsAll) return results.map((result) => blockOf(reported, result)).join('');
      results.filter(({ verdict }) => verdict === 'skip').forEach(countSkip);
      const objections = results.filter(({ verdict }) => verdict === 'deny' || verdict === 'warn');
      return objections.map((result) => blockOf(reported, result)).join('');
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
      const parts = [tableOf(tally), skipped, unread, [last]].filter(({ length }) => length > 0);
      return `${parts.map((lines) => lines.join('\n')).join('\n\n')}\n`;
    },
  };
}

function blockOf(reported: ReportedObject, result: Result): string {
  const verdict = styleText(COLOURS[result.verdict], describeVerdict(result));
  const origin = reported.template ? `, from ${visible(reported.template)}` : '';
  const object = styleText('bold', visible(describeObject(reported)));
  const changes = (result.changes ?? []).map((change) => ({ text: `changes it: ${change}` }));
  const lines = [...remarksOf(result), ...changes].flatMap((remark) => linesOf(remark, reported));
  const help = result.help?.split('\n').map((line) => `  ${visible(line)}`) ?? [];
  const heading = `${verdict}  ${visible(titleOf(result))}  ${object}${origin}`;
  return `${[heading, ...lines, ...help].join('\n')}\n\n`;
}

/** Every line starts with text of our own, so that a message cannot pose as another result. */
function linesOf({ text, line, excerpt }: Remark, reported: ReportedObject): string[] {
  const [first, ...more] = text.split('\n').map(visible);
  const place = reported.file ? `${visible(reported.file)}:${line ?? reported.line}:` : '-';
  return [
    `  ${place} ${first}`,
    ...more.map((rest) => `    | ${rest}`),
    ...(excerpt ? [styleText('dim', `    ${line} | ${visible(excerpt)}`)] : []),
  ];
}

function tableOf({ byFunction }: Tally): string[] {
  if (byFunction.size === 0) return [];
  const width = Math.max('function'.length, ...[...byFunction.keys()].map(({ length }) => length));
  const row = (name: string, cells: readonly (string | number)[]) =>
    name.padEnd(width) + cells.map((cell) => String(cell).padStart(9)).join('');
  const rows = [...byFunction].map(([name, counts]) =>
    row(
      visible(name),
      COLUMNS.map((column) => counts[column]),
    ),
  );
  return [styleText('dim', row('function', COLUMNS)), ...rows];
}
