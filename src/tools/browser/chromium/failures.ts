import { stripVTControlCharacters } from "node:util";
import { messageOf, ToolError } from "../../../base/errors.js";

const OBSTACLE = /intercepts pointer events|element is (?:not|outside)|did not find some options|waiting for scheduled/;

/** Returns Playwright's error message without the method name, and without the call log, which repeats the input. */
export const causeOf = (error: unknown): string =>
  stripVTControlCharacters(messageOf(error))
    .replace(/^\w+\.\w+: /, "")
    .split(/\n\s*(?:Call log:|at )/, 1)
    .join("")
    .trim();

export const noPage = (): ToolError =>
  new ToolError("NOT_FOUND", "No page is open here.", {
    next:
      "browser.open one, with the same taskSession. A page ends when it is long idle, and with its portal: " +
      "each `toolcrib call` is a portal, so there put the steps in one code.run.",
  });

export const pageLost = (): ToolError =>
  new ToolError("NOT_FOUND", "The page has crashed or was closed.", { next: "browser.open it again." });

export const pageStuck = (): ToolError =>
  new ToolError("TIMEOUT", "The page stopped responding, and was closed.", {
    next: "Look for a script that never ends, then browser.open it again.",
  });

/** Turns an error from Playwright into a `ToolError` that says what to do next. */
export function explainFailure(error: unknown): ToolError {
  if (error instanceof ToolError) return error;
  if (error instanceof Error && error.name === "TimeoutError") {
    const log = stripVTControlCharacters(error.message).split("\n");
    const obstacle = log.findLast((line) => OBSTACLE.test(line))?.replace(/^[\s-]+/, "");
    return new ToolError("TIMEOUT", obstacle ? `Gave up: ${obstacle}.` : causeOf(error), {
      next: "See the page with browser.snapshot, or browser.wait for it to be ready.",
    });
  }
  return new ToolError("VALIDATION_ERROR", causeOf(error), {
    next: /Unknown key/.test(causeOf(error))
      ? "Letter case counts: Enter, Tab, ArrowDown, Control+a."
      : "Check the input against a new browser.snapshot.",
  });
}
