// `npm run bench`. It fails on a wrong answer, and never on a slow one.
import { writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { onTestFinished, test } from 'vitest';
import { packagePath } from '../../infra/package-root.ts';
import { chartOf } from './peers/chart.ts';
import { prepareContestants } from './peers/contestants.ts';
import { mutationOverParse } from './peers/in-process.ts';
import { measure } from './peers/measure.ts';
import { podReview, SIZES, textReview } from './peers/reviews.ts';
import { markdownTable, rounded } from './statistics.ts';

test('Gatehouse, Pepr, OPA and a bare handler, side by side', async () => {
  const { contestants, ca, artifactBytes, stop } = await prepareContestants();
  onTestFinished(stop);
  const figures = await measure(contestants, ca);
  const { Gatehouse, Pepr, OPA } = figures;
  const cpu = ({ sizes }) => sizes['2 kB'].cpuMs;
  const overParse = (review) => mutationOverParse(review(SIZES['1 MB']));
  const targets = [
    ["CPU per 2 kB review, over Pepr's", cpu(Gatehouse) / cpu(Pepr), 1 / 3],
    ["CPU per 2 kB review, over OPA's", cpu(Gatehouse) / cpu(OPA), 1],
    ['Labelling 1 MB of small objects, over `JSON.parse`', await overParse(podReview), 2],
    ['Labelling 1 MB of text, over `JSON.parse`', await overParse(textReview), 2],
    ["Start to first answer, over Pepr's", Gatehouse.startMs / Pepr.startMs, 1 / 8],
    ['Artifact of a simple policy, kB', artifactBytes / 1000, 450],
    ['Resident memory when warm, MB', Gatehouse.sizes['2 kB'].residentMb, 100],
  ];

  const row = (label, read) => [label, ...Object.values(figures).map(read).map(rounded)];
  const rowsOfSize = (size) =>
    Object.entries({
      reviews: 'reviews timed',
      cpuMs: 'CPU, ms',
      p50Ms: 'p50, ms',
      p99Ms: 'p99, ms',
      residentMb: 'memory, MB',
    }).map(([key, label]) => row(`${size}: ${label}`, ({ sizes }) => sizes[size][key]));
  const report = [
    `Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}`,
    markdownTable(
      ['', ...Object.keys(figures)],
      [
        ...Object.keys(SIZES).flatMap(rowsOfSize),
        row('Start to first answer, ms', ({ startMs }) => startMs),
      ],
    ),
    markdownTable(
      ['Target', 'Measured', 'At most', ''],
      targets.map(([name, value, limit]) => [
        name,
        rounded(value),
        rounded(limit),
        value <= limit ? 'met' : 'missed',
      ]),
    ),
  ];
  console.log(report.join('\n\n'));
  if (process.env.UPDATE_CHART)
    writeFileSync(packagePath('docs/reference/performance.svg'), chartOf(figures));
});
