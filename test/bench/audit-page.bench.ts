import { expect, test } from 'vitest';
import { launchBrowser, openReport } from '../harness/browser.ts';
import { describeWith } from '../harness/parts.ts';
import { largeReport } from '../infra/report/fleet-sample.ts';

const RUNS = 5;
const median = (values) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);

/** The CPU time of the page's main thread, in milliseconds, for loading and for two steps. */
async function measure(browser, report, findings) {
  const { page } = await openReport(browser, report);
  const url = page.url();
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable');
  async function costOf(step, shown) {
    const spent = async () =>
      (await session.send('Performance.getMetrics')).metrics.find(
        ({ name }) => name === 'ThreadTime',
      ).value;
    const before = await spent();
    await step();
    await page.waitForFunction(
      (count) => document.querySelector('output').textContent === count,
      shown.toLocaleString('en-US'),
    );
    await page.evaluate(
      () => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))),
    );
    return ((await spent()) - before) * 1000;
  }
  const open = await costOf(() => page.goto(url), findings);
  const search = await costOf(() => page.getByRole('searchbox').fill('allowed'), findings);
  const cell = await costOf(() => page.locator('a.cell').first().click(), findings / 50);
  await page.close();
  return { open, search, cell };
}

describeWith(['browser'], "an audit's page", () => {
  test('with few findings and with many', async ({ onTestFinished }) => {
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const rows = [];
    for (const findings of [500, 50_000]) {
      const report = await largeReport(findings);
      const runs = [];
      while (runs.length < RUNS) runs.push(await measure(browser, report, findings));
      const steps = ['open', 'search', 'cell'].map((step) => [
        step,
        median(runs.map((run) => run[step])),
      ]);
      rows.push({ findings, kB: Math.round(report.length / 1000), ...Object.fromEntries(steps) });
    }
    console.table(rows);
    expect(rows.map(({ open }) => open > 0)).toEqual([true, true]);
  });
});
