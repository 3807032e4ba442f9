// A real browser, for the tests of what runs in one.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import type { Browser, BrowserContext } from 'playwright-core';

const { chromium } = createRequire(import.meta.url)('playwright-core') as typeof import('playwright-core');

function findChromium(): string {
  const name = process.env.CHROMIUM ?? 'chromium';
  const executablePath = [...process.env.PATH!.split(delimiter).map((folder) => join(folder, name)), name].find(
    existsSync,
  );
  if (!executablePath)
    throw new Error(`"${name}" was not found. Install Chromium, and put it on PATH or set CHROMIUM to it.`);
  return executablePath;
}

export const launchChromium = (): Promise<Browser> => chromium.launch({ executablePath: findChromium() });

/** Other contexts are private windows, which keep a site's files in memory. */
export const launchWithProfile = (folder: string): Promise<BrowserContext> =>
  chromium.launchPersistentContext(folder, { executablePath: findChromium() });
