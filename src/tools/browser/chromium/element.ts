import type { Locator, Page } from "playwright-core";
import { ToolError } from "../../../base/errors.js";
import { clip } from "../../../base/text.js";

export interface Target {
  ref?: string | undefined;
  selector?: string | undefined;
}

/** How long to wait for an element to be visible, enabled and no longer moving. */
export const ELEMENT_TIMEOUT_MS = 5000;

/** Finds the one element that a ref or selector names. It does not wait, because a stale ref never comes back. */
export async function elementAt(page: Page, { ref, selector = "" }: Target): Promise<Locator> {
  const element = page.locator(ref ? `aria-ref=${ref}` : selector);
  // Playwright throws if the ref points into a frame that has been removed.
  const count = await (ref ? element.count().catch(() => 0) : element.count());
  if (count === 1) return element;
  if (ref) {
    throw new ToolError("NOT_FOUND", `${ref} is not on the page: it has gone, or the last snapshot did not have it.`, {
      next: "Take a new browser.snapshot, and use its refs.",
    });
  }
  throw new ToolError(count ? "CONFLICT" : "NOT_FOUND", `${count} elements match ${clip(selector, 200)}.`, {
    next: `Use a ref from browser.snapshot${count ? "" : ", or browser.wait for the element"}.`,
  });
}

/**
 * Whether filling `element` types into a password field. A label stands for its input, and `autocomplete` identifies a
 * password field that has been switched to show its text.
 */
export const isPassword = (element: Locator): Promise<boolean> =>
  element.evaluate(
    (node) => {
      const field = node.matches("input, textarea") ? node : (node.closest("label")?.control ?? node);
      return field.type === "password" || /-password$/.test(field.autocomplete ?? "");
    },
    undefined,
    { timeout: ELEMENT_TIMEOUT_MS },
  );
