import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchBrowser, openReport } from '../../harness/browser.ts';
import { describeWith } from '../../harness/parts.ts';
import { hostileReport, ordinaryReport } from './sample.ts';

describeWith(['browser'], 'in Chromium', () => {
  let browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  async function open(report, options) {
    const { page, events } = await openReport(browser, report, options);
    const shown = () =>
      page.$$eval('article:visible', (rows) =>
        rows.map((row) => `${row.className} ${row.dataset.function}`),
      );
    return { page, events, shown };
  }

  test('the page loads nothing, and its chart is drawn to scale above the findings', async () => {
    const { page, events } = await open(ordinaryReport('html'));
    expect(await page.locator('.tile strong').allTextContents()).toEqual(['1', '1', '2', '4']);
    const [deny, skip, first] = await Promise.all(
      ['rect.deny', 'rect.skip', 'article.deny'].map((part) => page.locator(part).boundingBox()),
    );
    expect(deny.width).toBeGreaterThan(100);
    expect(skip.width / deny.width).toBeCloseTo(2, 1);
    expect(first.y).toBeGreaterThan(skip.y);
    expect(await page.locator('article.deny code').textContent()).toBe('8 hostPID: true');
    expect(await page.locator('.notice').allTextContents()).toEqual([
      'Not judged: in.yaml:10: Missing closing "quote',
      '2 objects could not be judged in full',
      'an exemption expires',
    ]);
    expect(events).toEqual([]);
  });

  test('it filters by verdict, function and text', async () => {
    const { page, shown } = await open(ordinaryReport('html'));
    await page.getByLabel('skip').uncheck();
    expect(await shown()).toEqual(['warn pod-naming', 'deny pod-security']);
    await page.getByLabel('pass').check();
    await page.getByRole('combobox').selectOption('pod-security');
    expect(await shown()).toEqual(['pass pod-security', 'deny pod-security']);
    await page.getByRole('searchbox').fill('SHOP hostpid');
    expect(await shown()).toEqual(['deny pod-security']);
    expect(await page.locator('output').textContent()).toBe('Showing 1 of 8');
  });

  test('without scripts, it still shows the findings', async () => {
    const { page } = await open(ordinaryReport('html'), { javaScriptEnabled: false });
    expect(await page.locator('article:visible').count()).toBe(4);
  });

  test('markup in a name, a message, a file name or a source line stays text', async () => {
    const { page, events } = await open(hostileReport('html'));
    expect(await page.locator('img, a, .place *').count()).toBe(0);
    expect(await page.title()).toBe('gatehouse check');
    for (const part of ['h3', 'article.deny li p', '.notice.warn >> nth=-1']) {
      expect(await page.locator(part).first().textContent()).toContain(
        '</script><img src=x onerror="document.title=1">]]>&amp;',
      );
    }
    expect(await page.locator('code').last().textContent()).toContain('<img src=x>\\u001b[2J');
    expect(events).toEqual([]);
  });

  /** Each element that `selector` finds, as a strict XML parser reads it. */
  async function inXml(report, selector) {
    const page = await browser.newPage({ offline: true });
    return page.evaluate(
      ([xml, wanted]) =>
        [...new DOMParser().parseFromString(xml, 'text/xml').querySelectorAll(wanted)].map(
          (node) => ({
            tag: node.tagName,
            text: node.textContent,
            ...Object.fromEntries([...node.attributes].map(({ name, value }) => [name, value])),
          }),
        ),
      [await report, `parsererror, img, ${selector}`],
    );
  }

  test('JUnit counts what its suites hold', async () => {
    expect(
      await inXml(ordinaryReport('junit'), 'testsuite, failure, skipped, error'),
    ).toMatchObject([
      { name: 'Pod default/kuku-1', tests: '4', failures: '0', skipped: '1' },
      { tag: 'skipped' },
      { name: 'Pod shop/web-1', tests: '4', failures: '1', skipped: '1' },
      { tag: 'failure', text: expect.stringMatching(/^in.yaml:8: spec.hostPID/) },
      { tag: 'skipped' },
      { name: 'not judged', errors: '1' },
      { tag: 'error', text: 'in.yaml:10: Missing closing "quote' },
    ]);
  });

  test('JUnit stays well formed with hostile text', async () => {
    const text = expect.stringContaining('<img src=x onerror="document.title=1">]]>&amp;');
    expect(await inXml(hostileReport('junit'), '[name=echo] > failure')).toMatchObject([
      { message: text, text },
    ]);
  });
});
