import type { Page } from "playwright-core";
import { ToolError } from "../../base/errors.js";
import { mapStrings } from "../../base/formats/json.js";
import { clip } from "../../base/text.js";
import { unlessAborted } from "../../base/waiting.js";
import type { CheckoutContext } from "../tool-context.js";
import { Browsers } from "./chromium/browsers.js";
import { explainFailure, noPage, pageLost, pageStuck } from "./chromium/failures.js";
import type { BrowserSession } from "./chromium/session.js";

export const browsersOf = (context: CheckoutContext): Browsers => context.resource("browser", () => new Browsers());

async function failureOf(error: unknown, session: BrowserSession, { signal }: CheckoutContext): Promise<ToolError> {
  const explained = explainFailure(error);
  const late = signal.aborted || explained.code === "TIMEOUT";
  if (late && (await session.closeIfStuck())) return pageStuck();
  return session.page ? explained : pageLost();
}

/** Runs `work` in the session's queue. Adds the page's state to the result or error, and masks passwords in it. */
export function inSession<Data extends object>(
  context: CheckoutContext,
  session: BrowserSession,
  work: () => Promise<Data>,
) {
  const { root, signal } = context;
  const mask = (text: string) => session.passwords.mask(text);
  // The cast is safe because masking changes only strings, never the structure.
  const masked = <T>(data: T) => mapStrings(data, mask) as T;
  const runWork = async () => {
    try {
      const data = await unlessAborted(work(), signal);
      return masked({ ...(await session.state()), ...data });
    } catch (error) {
      const { code, message, next } = await failureOf(error, session, context);
      // After a timeout the pipeline replaces this error and keeps only its data, so report a closed page there too.
      const closed = signal.aborted && !session.page && { closed: `${message} ${next}` };
      throw new ToolError(code, clip(mask(message), 2000), {
        next,
        data: masked({ ...(await session.state()), ...closed }),
      });
    } finally {
      session.monitor.accept = false;
      context.hide(session.passwords.distinctive);
    }
  };
  return browsersOf(context).using(root, () => session.enqueue(runWork, signal));
}

export function sessionOf(context: CheckoutContext): BrowserSession {
  const session = browsersOf(context).find(context.root);
  if (!session) throw noPage();
  return session;
}

export function onPage<Data extends object>(
  context: CheckoutContext,
  work: (page: Page, session: BrowserSession) => Promise<Data>,
) {
  const session = sessionOf(context);
  return inSession(context, session, async () => {
    if (!session.page) throw pageLost();
    return work(session.page, session);
  });
}

/** Runs an action on the page, such as a click, and then waits for the requests that the action started. */
export const act = <Data extends object>(
  context: CheckoutContext,
  { accept = false }: { accept?: boolean | string | undefined },
  action: (page: Page, session: BrowserSession) => Promise<Data>,
) =>
  onPage(context, async (page, session) => {
    session.monitor.accept = accept;
    const data = await action(page, session);
    await session.settle(context.signal);
    return data;
  });
