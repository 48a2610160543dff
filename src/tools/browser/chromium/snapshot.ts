import type { Page } from "playwright-core";
import type { Passwords } from "./passwords.js";

const SNAPSHOT_TIMEOUT_MS = 15_000;

export async function snapshot(page: Page, passwords: Passwords): Promise<string> {
  const text = await page.ariaSnapshot({ mode: "ai", timeout: SNAPSHOT_TIMEOUT_MS });
  // The page itself may have filled these, or a person who is watching it. A frame that is still loading has no URL.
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
