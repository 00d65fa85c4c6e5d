import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { folderWith } from './files.ts';
import { programPath } from './parts.ts';

export const launchBrowser = () => chromium.launch({ executablePath: programPath('chromium') });

/** Opens a report from a file, offline. `events` gets every error, and every other request. */
export async function openReport(browser, report, options) {
  const url = pathToFileURL(join(folderWith({ 'a.html': await report }), 'a.html')).href;
  const page = await browser.newPage({ offline: true, reducedMotion: 'reduce', ...options });
  const events = [];
  page.on('request', (request) => request.url() !== url && events.push(request.url()));
  page.on('console', (message) => events.push(message.text()));
  page.on('pageerror', (error) => events.push(error.message));
  await page.goto(url);
  return { page, events };
}
