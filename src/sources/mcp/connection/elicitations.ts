import {
  type ElicitRequestParams,
  type ElicitResult,
  isSpecType,
  ProtocolError,
  ProtocolErrorCode,
} from "@modelcontextprotocol/client";
import { ToolError } from "../../../base/errors.js";
import { isObject } from "../../../base/formats/json.js";
import { onAbort } from "../../../base/waiting.js";
import { MAX_TIMEOUT_SECONDS } from "../../../catalog/entry.js";
import { listOf } from "../../../catalog/schema/json-schema.js";
import type { Asker } from "./request-options.js";

/** How often a call is sent again after its server has refused it until a page is visited. */
const MAX_REPEATS = 3;
/** A server cannot put more questions than this before a person at once. */
const MAX_OPEN_QUESTIONS = 20;

interface OpenQuestion {
  /** The calls that it may belong to, and that still run. */
  askers: Set<Asker>;
  withdrawal: AbortController;
  result: Promise<unknown>;
}

/** The pages that a server wants visited before it takes a call, which the protocol of 2025-11-25 sends as an error. */
function pagesRequiredBy(error: unknown): ElicitRequestParams[] {
  const isRequired = error instanceof ProtocolError && error.code === ProtocolErrorCode.UrlElicitationRequired;
  return isRequired && isObject(error.data)
    ? listOf(error.data.elicitations).filter(isSpecType.ElicitRequestURLParams)
    : [];
}

/**
 * The questions of one server for the user. A request does not say which call it is for, so it belongs to all that were
 * running when it came, and is withdrawn when the last of those has ended.
 */
export class Elicitations {
  readonly #running = new Set<Asker>();
  readonly #open = new Set<OpenQuestion>();

  constructor(private readonly server: string) {}

  /** Answers a server's request. With no call running, nobody waits for it, so it is cancelled. */
  async ask(request: ElicitRequestParams, signal: AbortSignal, askers = [...this.#running]): Promise<ElicitResult> {
    const [first, ...others] = askers;
    if (!first || this.#open.size >= MAX_OPEN_QUESTIONS) return { action: "cancel" };
    const withdrawal = new AbortController();
    const stopListening = onAbort(signal, () => withdrawal.abort());
    const timer = setTimeout(() => withdrawal.abort(), MAX_TIMEOUT_SECONDS * 1000);
    const result = import("../ask-person.js").then(({ askPerson }) =>
      askPerson(this.server, request, [first, ...others], withdrawal.signal),
    );
    const question = { askers: new Set(askers), withdrawal, result };
    this.#open.add(question);
    return result.finally(() => {
      stopListening();
      clearTimeout(timer);
      this.#open.delete(question);
    });
  }

  /** Makes a call, during which the server may ask. */
  async during<T>(asker: Asker, call: () => Promise<T>): Promise<T> {
    this.#running.add(asker);
    try {
      for (let repeats = 0; ; repeats++) {
        try {
          return await call();
        } catch (error) {
          const pages = pagesRequiredBy(error);
          if (pages.length === 0 || repeats === MAX_REPEATS) throw error;
          for (const page of pages) await this.#requireVisit(page, asker);
        }
      }
    } finally {
      this.#running.delete(asker);
      const orphans = [...this.#open].filter(({ askers }) => askers.delete(asker) && askers.size === 0);
      for (const { withdrawal } of orphans) withdrawal.abort();
      // Wait until they are closed in the store, since the portal may close right after this call.
      if (orphans.length > 0) await Promise.allSettled(orphans.map(({ result }) => result));
    }
  }

  async #requireVisit(page: ElicitRequestParams, asker: Asker): Promise<void> {
    const { action } = await this.ask(page, asker.context.signal, [asker]);
    if (action === "accept") return;
    throw new ToolError(
      "DENIED",
      `${this.server} takes this call only once the user has visited a page, and they have not.`,
      {
        next: "Do not repeat it unless the user says so.",
      },
    );
  }
}
