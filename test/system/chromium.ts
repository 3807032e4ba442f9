// A real browser, for the tests of what runs in one.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import type { Browser } from 'playwright-core';

const { chromium } = createRequire(import.meta.url)('playwright-core') as typeof import('playwright-core');

export function launchChromium(): Promise<Browser> {
  const name = process.env.CHROMIUM ?? 'chromium';
  const executablePath = [...process.env.PATH!.split(delimiter).map((folder) => join(folder, name)), name].find(
    existsSync,
  );
  if (!executablePath)
    throw new Error(`"${name}" was not found. Install Chromium, and put it on PATH or set CHROMIUM to it.`);
  return chromium.launch({ executablePath });
}
