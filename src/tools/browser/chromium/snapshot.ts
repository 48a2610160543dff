import type { Page } from "playwright-core";
import type { Passwords } from "./passwords.js";

const SNAPSHOT_TIMEOUT_MS = 15_000;

/** Returns the page's accessibility tree, unmasked, and adds the values of its password fields to `passwords`. */
export async function snapshot(page: Page, passwords: Passwords): Promise<string> {
  const text = await page.ariaSnapshot({ mode: "ai", timeout: SNAPSHOT_TIMEOUT_MS });
  // Collect the values of all password fields, because the page or a person at the browser may have filled them. Skip
  // frames that are still loading, which have no URL yet.
  const loaded = page.frames().filter((frame) => frame.url());
  const values = await Promise.all(
    loaded.map((frame) =>
      frame
        .locator("input[type=password]")
        .evaluateAll((fields: { value: string }[]) => fields.map(({ value }) => value))
        .catch(() => []),
    ),
  );
  for (const value of values.flat()) passwords.add(value);
  return text;
}
