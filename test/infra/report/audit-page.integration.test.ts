import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchBrowser, openReport } from '../../harness/browser.ts';
import { describeWith } from '../../harness/parts.ts';
import { auditReport, largeReport, podOf, resultOf } from './fleet-sample.ts';
import { HOSTILE } from './sample.ts';

const POLICIES = ['images', 'security'];
const NO_ANSWER = { unanswered: 'not-run', reason: 'pass --registries to let it' };
const both = (images, security, more) => [
  resultOf('images', images, 'is old', more),
  resultOf('security', security),
];

const fleetReport = () =>
  auditReport(
    'html',
    { eu: POLICIES, us: POLICIES, lab: ['images'], ap: POLICIES, edge: POLICIES },
    [
      ...Array.from({ length: 50 }, (_, at) =>
        podOf('eu', ['shop', 'web', `web-${at}`], both('pass', 'deny')),
      ),
      podOf('eu', ['shop', 'cart', 'cart-1'], both('pass', 'deny')),
      podOf('eu', ['logs', undefined, 'shipper'], both('pass', 'deny')),
      podOf('us', ['shop', 'web', 'web-1'], both('skip', 'warn', NO_ANSWER)),
      podOf(
        'lab',
        ['shop', 'web', 'web-1'],
        [resultOf('images', 'skip', '', { reason: 'exempt' })],
      ),
      podOf('edge', ['shop', 'web', 'web-1'], both('pass', 'pass')),
      { cluster: 'ap', message: 'ap: no answer' },
      { cluster: 'edge', message: 'edge: could not list cronjobs' },
    ],
  );

describeWith(['browser'], "an audit's page in Chromium", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  const textsOf = (page, selector) => page.locator(selector).allTextContents();
  const pictureOf = (page) =>
    page.$$eval('tbody tr', (rows) =>
      rows.map((row) =>
        [...row.querySelectorAll('th a, .cell')].map((cell) =>
          `${cell.classList[1] ?? ''} ${cell.textContent}`.trim(),
        ),
      ),
    );

  test('it opens on clusters by policies, even without scripts, and draws nothing unjudged as clean', async () => {
    const { page, events } = await openReport(browser, fleetReport(), { javaScriptEnabled: false });
    expect(await textsOf(page, 'thead th')).toEqual(['security', 'images']);
    expect(await pictureOf(page)).toEqual([
      ['eu', 'deny 3', 'pass ✓'],
      ['us', 'warn 1', 'unjudged 1'],
      ['lab', 'off', 'skip 1'],
      ['ap', 'unjudged not judged'],
      ['edge', 'unjudged ?', 'unjudged ?'],
    ]);
    const { y, height } = await page.locator('table').boundingBox();
    expect(y + height).toBeLessThan(page.viewportSize().height);
    expect(await textsOf(page, '.tile strong, time')).toEqual([
      '2030-01-31 12:00 UTC',
      '3 of 5',
      '3',
      '1',
      '55',
    ]);
    expect(await textsOf(page, '.notices .deny')).toContain('Not judged: ap: no answer');
    expect(events).toEqual([]);
  });

  test('a cell leads to namespaces, workloads and violations, and Back leads out', async () => {
    const { page, events } = await openReport(browser, fleetReport());
    const workloads = () => textsOf(page, '#workloads strong');
    await page.getByLabel('eu, security: 3 workloads denied').click();
    await expect.poll(() => textsOf(page, '#namespaces a')).toEqual(['shop2', 'logs1']);
    await page.locator('#namespaces a').first().click();
    await expect.poll(workloads).toEqual(['cart', 'web']);
    await page.getByText('eu · shop · 50 Pods').click();
    await expect
      .poll(() => textsOf(page, 'article li'))
      .toEqual(['spec.hostPID: is true; remove it']);
    await page.goBack();
    await expect.poll(workloads).toEqual(['shipper', 'cart', 'web']);
    await page.getByText('All findings').click();
    await page.getByRole('searchbox').fill('SHOP --registries');
    await expect.poll(() => textsOf(page, 'article h3')).toEqual(['not judged images 1 Pod']);
    await page.getByRole('checkbox', { name: 'not judged' }).uncheck();
    expect(await workloads()).toEqual([]);
    expect(events).toEqual([]);
  });

  test('in a comparison, what could not be judged does not read as unchanged', async () => {
    const unjudged = {
      ...podOf('eu', ['shop', 'web', 'web-1'], both('skip', 'pass', NO_ANSWER)),
      results: [],
    };
    const flipped = podOf(
      'us',
      ['shop', 'web', 'web-1'],
      [resultOf('images', 'pass', '', { was: 'deny' })],
    );
    const report = auditReport('html', { eu: POLICIES, us: POLICIES }, [unjudged, flipped], {
      compares: true,
    });
    const { page } = await openReport(browser, report);
    expect(await pictureOf(page)).toEqual([
      ['eu', 'unjudged 1', '–'],
      ['us', 'pass 1', '–'],
    ]);
  });

  test('markup in any name or message stays text', async () => {
    const text = `<!--<script>${HOSTILE}`;
    const result = resultOf(text, 'deny', text, { help: text });
    const entries = [podOf('eu', [text, text, text], [result]), { cluster: 'eu', message: text }];
    const { page, events } = await openReport(
      browser,
      auditReport('html', { eu: [text] }, entries, { subject: text }),
    );
    await page.locator('a.cell').click();
    await page.locator('#namespaces a').click();
    await page.locator('.step >> nth=2').waitFor();
    for (const part of [
      '.subject',
      'thead th',
      '.notices p',
      '.step >> nth=1',
      '#namespaces a',
      '.who strong',
      'article li',
      'article p',
    ]) {
      expect(await page.locator(part).first().textContent()).toContain(
        '<!--<script></script><img src=x onerror="document.title=1">]]>&amp;',
      );
    }
    expect(await page.locator('img').count()).toBe(0);
    expect([await page.title(), events]).toEqual(['gatehouse audit', []]);
  });

  test('of 50,000 findings it draws a page at a time, and can reach any', async () => {
    const { page, events } = await openReport(browser, largeReport(50_000));
    expect(await page.locator('output').textContent()).toBe('50,000');
    expect(await page.locator('*').count()).toBeLessThan(2000);
    await page.locator('#workloads button').click();
    expect(await page.locator('#workloads details').count()).toBe(100);
    await page.getByRole('searchbox').fill('"nginx:49999"');
    expect(await textsOf(page, '#workloads strong')).toEqual(['app-49999']);
    expect(events).toEqual([]);
  });
});
