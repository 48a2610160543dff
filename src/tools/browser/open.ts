import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { defineTool } from "../define.js";
import { isLoopback, parseAddress } from "./chromium/address.js";
import { causeOf } from "./chromium/failures.js";
import { launch } from "./chromium/launch.js";
import type { BrowserSession } from "./chromium/session.js";
import { snapshot } from "./chromium/snapshot.js";
import { browsersOf, inSession } from "./on-page.js";

/** How long to wait for the `load` event. It is short, so that a slow image or font does not hold up the result. */
const LOAD_TIMEOUT_MS = 5000;
const ERROR_PAGE_TIMEOUT_MS = 1000;

function navigationError(error: unknown, { href, hostname }: URL, { proxy, monitor }: BrowserSession): ToolError {
  const cause = causeOf(error).replace(/ at http.*/s, "");
  if (monitor.redirectedTo) {
    return new ToolError("DENIED", `${href} redirects to another host, which was blocked.`, {
      next: `browser.open ${JSON.stringify({ url: monitor.redirectedTo })} asks the user for it.`,
    });
  }
  if (/Download is starting/.test(cause))
    return new ToolError("DENIED", `${href} is a download, and those are refused.`, {
      next: "Fetch it with shell.run.",
    });
  return new ToolError("UPSTREAM_ERROR", `${href} did not load: ${proxy.explain(cause, href)}.`, {
    next: isLoopback(hostname)
      ? "Check the address, and that its server runs: process.start, then process.wait."
      : "Check the address, and that this machine can reach it.",
  });
}

export default defineTool({
  name: "browser.open",
  description:
    "Open a web page in Chromium, and get its snapshot with element refs. Hosts other than localhost ask the user.",
  effect: "write",
  traits: { checkout: "none", runsPrograms: false },
  input: z.strictObject({ url: z.string().min(1).describe("http or https.") }),
  example: { url: "localhost:3000/login" },
  notes:
    "Each task has its own page and cookies. A page reaches loopback and the hosts that this tool has opened; " +
    "links, redirects, scripts and images that lead elsewhere are blocked, and listed in `blocked`.",
  keywords: "navigate visit website url chrome reload",
  timeout: 60,
  footprint({ url }) {
    const { hostname } = parseAddress(url);
    return isLoopback(hostname) ? {} : { effect: "publish", grant: `browse ${hostname}` };
  },
  preview({ url }) {
    const { href, hostname } = parseAddress(url);
    const connectToHost = `\nUntil the browser is closed, its pages and the agent may then send anything to ${hostname}.`;
    return `Open ${href} in the browser.${isLoopback(hostname) ? "" : connectToHost}`;
  },
  async run({ url }, context) {
    const { root, settings, signal } = context;
    const address = parseAddress(url);
    const session = await browsersOf(context).sessionFor(root, () => launch(settings.browser, context.log));
    return inSession(context, session, async () => {
      session.proxy.approve(address.hostname);
      session.monitor.redirectedTo = undefined;
      const page = await session.onlyPage();
      const response = await page
        .goto(address.href, { waitUntil: "domcontentloaded", timeout: 0, signal })
        .catch(async (error: unknown) => {
          // Wait for Chromium's error page to load, or it would interrupt the next navigation.
          if (/net::ERR_(?!ABORTED)/.test(causeOf(error)))
            await page.waitForEvent("load", { timeout: ERROR_PAGE_TIMEOUT_MS }).catch(() => {});
          throw navigationError(error, address, session);
        });
      await page.waitForLoadState("load", { timeout: LOAD_TIMEOUT_MS }).catch(() => {});
      await session.settle(signal);
      return {
        ...(response && { httpStatus: response.status() }),
        text: await snapshot(session.page ?? page, session.passwords),
      };
    });
  },
});
