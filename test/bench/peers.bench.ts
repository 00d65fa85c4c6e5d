// `npm run bench`. It fails on a wrong answer, and never on a slow one.
import { writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { onTestFinished, test } from 'vitest';
import { packagePath } from '../../infra/package-root.ts';
import { chartOf } from './peers/chart.ts';
import { prepareContestants } from './peers/contestants.ts';
import { mutationOverParse } from './peers/in-process.ts';
import { measure } from './peers/measure.ts';
import { podReview, SIZES, TASKS, textReview } from './peers/reviews.ts';
import { markdownTable, rounded } from './statistics.ts';

test('Gatehouse, Pepr, OPA and a bare handler, side by side', async () => {
  const { contestants, ca, artifactBytes, stop } = await prepareContestants();
  onTestFinished(stop);
  const figures = await measure(contestants, ca);
  const { Gatehouse, Bounded, Pepr, OPA } = figures;
  const cpu = ({ sizes }) => sizes['2 kB'].cpuMs;
  const overParse = (review) => mutationOverParse(review(SIZES['1 MB']));
  const headlines = [
    ["CPU per 2 kB review, over Pepr's", cpu(Gatehouse) / cpu(Pepr)],
    ["CPU per 2 kB review, over OPA's", cpu(Gatehouse) / cpu(OPA)],
    ['CPU per 2 kB review, over that with `bounded: true`', cpu(Gatehouse) / cpu(Bounded)],
    ['Labelling 1 MB of small objects, over `JSON.parse`', await overParse(podReview)],
    ['Labelling 1 MB of text, over `JSON.parse`', await overParse(textReview)],
    ["Start to first answer, over Pepr's", Gatehouse.startMs / Pepr.startMs],
    ['Artifact of a simple policy, kB', artifactBytes / 1000],
    ['Resident memory when warm, MB', Gatehouse.sizes['2 kB'].residentMb],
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
        ...TASKS.map((task) =>
          row(`2 kB, ${task} alone: CPU, ms`, ({ sizes }) => sizes['2 kB'].cpuMsByTask[task]),
        ),
        ...Object.keys(SIZES).flatMap(rowsOfSize),
        row('Start to first answer, ms', ({ startMs }) => startMs),
      ],
    ),
    markdownTable(
      ['Figure', 'Measured'],
      headlines.map(([name, value]) => [name, rounded(value)]),
    ),
  ];
  console.log(report.join('\n\n'));
  if (process.env.UPDATE_CHART)
    writeFileSync(packagePath('docs/reference/performance.svg'), chartOf(figures));
});
