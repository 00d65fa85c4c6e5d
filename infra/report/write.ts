import type { Writable } from 'node:stream';
import { Tally } from '../../shared/simulator/tally.ts';
import { describeProblem, type Problem } from '../problems.ts';
import type { Format, Heading, ReportEntry, Summary } from './format.ts';
import { htmlFormat } from './html.ts';
import { jsonFormat } from './json.ts';
import { junitFormat } from './junit.ts';
import { sarifFormat } from './sarif.ts';
import { textFormat } from './text.ts';

export const FORMATS = {
  text: textFormat,
  json: jsonFormat,
  sarif: sarifFormat,
  junit: junitFormat,
  html: htmlFormat,
} satisfies Record<string, (heading: Heading) => Format>;

/** An outage can give every object a problem of its own. */
const MAX_PROBLEMS_WITHOUT_FILE = 100;

/** Writes each entry as it comes, no faster than the reader takes it. */
export async function writeReport(
  entries: AsyncIterable<ReportEntry>,
  format: Format,
  output: Writable,
): Promise<Summary> {
  const tally = new Tally();
  const problems = new Map<string, Problem>();
  // Held back, so that a run that cannot start leaves no half of a document.
  let pending = format.start;

  async function write(text: string) {
    if (text === '') return;
    const part = pending + text;
    pending = '';
    await new Promise<void>((written, failed) =>
      output.write(part, (error) => (error ? failed(error) : written())),
    );
  }

  for await (const entry of entries) {
    if ('results' in entry) {
      tally.add(entry.results);
      await write(format.add(entry));
    } else if (entry.file || problems.size < MAX_PROBLEMS_WITHOUT_FILE) {
      problems.set(describeProblem(entry), entry);
    }
  }
  const summary = { tally, problems: [...problems.values()] };
  await write(format.end(summary));
  return summary;
}
