import { styleText } from 'node:util';
import { describeMembers, type Finding, Findings, remarksOfFinding } from './findings.ts';
import type { Format, Heading, Summary } from './format.ts';
import { standingsOf } from './standings.ts';
import { blockOf, tableOf, textFormat } from './text.ts';

/** The text report with one block for each workload and policy, which has to wait for the end. */
export function auditTextFormat(heading: Heading): Format {
  const findings = new Findings();
  return textFormat(heading, {
    add(object, result) {
      findings.add(object, result);
      return '';
    },
    end: (summary) => ({
      before: findings.sorted().map(blockOfFinding).join(''),
      after: linesOfClusters(summary, heading),
    }),
  });
}

function blockOfFinding(finding: Finding): string {
  const members = describeMembers(finding);
  const remarks = remarksOfFinding(finding).map((text) => ({ text }));
  return blockOf(finding.subject, finding.result, remarks, members && ` (${members})`);
}

function linesOfClusters(summary: Summary, heading: Heading): string[] {
  if (!heading.scope) return [];
  const standings = standingsOf(summary, heading);
  const read = standings.filter(({ state }) => state !== 'not judged');
  const counts = new Map(read.map(({ name, tally }) => [name, tally.total]));
  const gaps = standings
    .filter(({ state }) => state !== 'judged')
    .map(({ name, state }) => styleText('red', `${name}: ${state}`));
  const time = heading.scope.time.toISOString().replace(/\.\d+/, '');
  return [...tableOf('cluster', counts), ...gaps, styleText('dim', `audited at ${time}`)];
}
