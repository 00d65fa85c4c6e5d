import type { Writable } from 'node:stream';
import { auditHtmlFormat } from './audit-html.ts';
import { auditTextFormat } from './audit-text.ts';
import { bounded } from './bounds.ts';
import type { Format, Heading, ReportEntry, Summary } from './format.ts';
import { htmlFormat } from './html.ts';
import { jsonFormat } from './json.ts';
import { junitFormat } from './junit.ts';
import { policyReportFormat } from './policy-report.ts';
import { sarifFormat } from './sarif.ts';
import { RunningSummary } from './summary.ts';
import { textFormat } from './text.ts';

export const FORMATS = {
  text: textFormat,
  json: jsonFormat,
  sarif: sarifFormat,
  junit: junitFormat,
  html: htmlFormat,
} satisfies Record<string, (heading: Heading) => Format>;

/** For people, an audit is grouped by workload. */
export const AUDIT_FORMATS = {
  ...FORMATS,
  text: auditTextFormat,
  html: auditHtmlFormat,
  policyreport: policyReportFormat,
} satisfies Record<string, (heading: Heading) => Format>;

/** Writes each entry as it comes, no faster than the reader takes it. */
export async function writeReport(
  entries: AsyncIterable<ReportEntry>,
  format: Format,
  output: Writable,
  { strict = false } = {},
): Promise<Summary> {
  const running = new RunningSummary(strict);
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
      const object = bounded(entry);
      running.addObject(object);
      await write(format.add(object));
    } else if ('message' in entry) running.addProblem(entry);
    else running.addPassedOver(entry);
  }
  const summary = running.summary();
  await write(format.end(summary));
  return summary;
}
