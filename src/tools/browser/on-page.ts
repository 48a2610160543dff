import type { Page } from "playwright-core";
import { ToolError } from "../../base/errors.js";
import { mapStrings } from "../../base/formats/json.js";
import { clip } from "../../base/text.js";
import { unlessAborted } from "../../base/waiting.js";
import type { CheckoutContext } from "../context.js";
import { Browsers } from "./chromium/browsers.js";
import { explainFailure, noPage, pageLost, pageStuck } from "./chromium/failures.js";
import type { Visit } from "./chromium/visit.js";

export const browsersOf = (context: CheckoutContext): Browsers => context.resource("browser", () => new Browsers());

async function failureOf(error: unknown, visit: Visit, { signal }: CheckoutContext): Promise<ToolError> {
  const explained = explainFailure(error);
  const late = signal.aborted || explained.code === "TIMEOUT";
  if (late && (await visit.closeIfStuck())) return pageStuck();
  return visit.page ? explained : pageLost();
}

/** Runs `work` in its turn. Its answer, or its error, gains the page's state and loses any password. */
export function during<Data extends object>(context: CheckoutContext, visit: Visit, work: () => Promise<Data>) {
  const { root, signal } = context;
  const mask = (text: string) => visit.passwords.mask(text);
  // Masking changes text alone, never the shape.
  const masked = <T>(data: T) => mapStrings(data, mask) as T;
  const turn = async () => {
    try {
      const data = await unlessAborted(work(), signal);
      return masked({ ...(await visit.state()), ...data });
    } catch (error) {
      const { code, message, next } = await failureOf(error, visit, context);
      // The pipeline has its own error for a call that ran out of time, and keeps only the data.
      const closed = signal.aborted && !visit.page && { closed: `${message} ${next}` };
      throw new ToolError(code, clip(mask(message), 2000), {
        next,
        data: masked({ ...(await visit.state()), ...closed }),
      });
    } finally {
      visit.watch.accept = false;
      context.hide(visit.passwords.long);
    }
  };
  return browsersOf(context).using(root, () => visit.inTurn(turn, signal));
}

export function visitOf(context: CheckoutContext): Visit {
  const visit = browsersOf(context).find(context.root);
  if (!visit) throw noPage();
  return visit;
}

export function onPage<Data extends object>(
  context: CheckoutContext,
  work: (page: Page, visit: Visit) => Promise<Data>,
) {
  const visit = visitOf(context);
  return during(context, visit, async () => {
    if (!visit.page) throw pageLost();
    return work(visit.page, visit);
  });
}

/** For an input to the page: the answer waits for what that sets off. */
export const act = <Data extends object>(
  context: CheckoutContext,
  { accept = false }: { accept?: boolean | string | undefined },
  action: (page: Page, visit: Visit) => Promise<Data>,
) =>
  onPage(context, async (page, visit) => {
    visit.watch.accept = accept;
    const data = await action(page, visit);
    await visit.settle(context.signal);
    return data;
  });
