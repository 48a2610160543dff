import { type Envelope, running } from "../base/envelope.js";
import type { Settings } from "../base/settings/schema.js";
import type { TraceContext } from "../base/trace-context.js";
import { onAbort, within } from "../base/waiting.js";
import type { Servers } from "../sources/mcp/servers.js";
import type { Store } from "../store/records.js";
import type { Task } from "../store/work.js";
import { createDecisions, type Decisions } from "./approvals/decisions.js";
import { Call, type CallOptions } from "./call.js";
import { createContext } from "./context/context.js";
import { createServices, type Services } from "./context/services.js";
import { keepOutcome } from "./execute/outcomes.js";
import { reportProgress } from "./execute/progress.js";
import { type Explanation, explainCall } from "./explain.js";
import type { Look } from "./look.js";
import { runCall } from "./pipeline.js";
import { createHousekeeping } from "./record/housekeeping.js";
import { pickCheckout } from "./resolve/checkout.js";

const LISTING_PATIENCE_MS = 3000;

export interface Origin extends CallOptions {
  /** Who is calling, for the trace. */
  caller: string;
  /** Is given the function that cancels the call, which costs less than a `signal`. */
  onStart?(cancel: () => void): void;
  /** The caller cannot wait for long, so a slow call answers `running` and goes on. */
  impatient?: boolean;
  /** The result is for a program, not a model, so it is not cut to size. */
  whole?: boolean;
  /** The portal ends with this call, so a search cannot come back later for the tools of a server that is starting. */
  isLast?: boolean;
  /** The tasks that this caller has started or resumed, where the portal has several callers. Calls add to it. */
  entered?: Set<string> | undefined;
  /** The caller's W3C trace context. */
  trace?: TraceContext | undefined;
}

/** What MCP, the command line and the library all sit on. Arguments arrive unchecked. */
export interface Portal {
  call(raw: unknown, origin: Origin): Promise<Envelope>;
  steering(raw: unknown): Promise<string>;
  explain(raw: unknown): Promise<Explanation>;
  settings(): Promise<Settings>;
  /** For a host that a person runs in a task, until this closes: its variables, and a folder for files that go with it. */
  attend(task: string): Promise<{ env: NodeJS.ProcessEnv; folder: string }>;
  /** For reading the state of work and the catalog, and leaving no trace. Its mask also knows the secrets of `task`. */
  look(task?: Task): Promise<Look>;
  readonly decisions: Decisions;
  readonly store: Store;
  readonly servers: Pick<Servers, "list" | "offBecause">;
  /** Stops the calls in flight, waits for them, and writes out what is queued. */
  close(): Promise<void>;
}

export function openPortal(cwd: string): Portal {
  const services = createServices(cwd);
  const housekeeping = createHousekeeping(services);
  const inFlight = new Set<Promise<unknown>>();
  const entered = new Set<string>();
  let closing: Promise<void> | undefined;

  /** The services for a request that has just arrived, which no earlier look at the settings may decide. */
  function afresh(): Services {
    services.glance.renew();
    return services;
  }

  async function start(
    call: Call,
    raw: unknown,
    origin: Origin,
    detach: (envelope: Envelope) => void,
  ): Promise<Envelope> {
    const loaded = await services.settings();
    const { settings, problems } = loaded;
    if (origin.impatient) call.replyWithinMs = settings.limits.running_after_seconds * 1000;
    const finished = runCall(services, call, raw, loaded);
    if (call.replyWithinMs !== undefined && !(await within(finished, call.replyWithinMs))) {
      // A call that waits for another answers in time by itself.
      if (!call.relay && !call.ended && (await keepOutcome(services, call)))
        detach(running(call.traceId, call.elapsedMs, call.progress));
    }
    const envelope = await finished;
    // Settings that were not read whole may have asked for a longer retention than the default.
    if (problems.length === 0) housekeeping.afterCall(settings, envelope.truncated?.totalBytes ?? 0);
    return envelope;
  }

  return {
    call(raw, origin) {
      if (closing) return Promise.reject(new Error("This workspace is closed. Open it again with openWorkspace."));
      const call = new Call(origin.caller, origin.whole);
      call.entered = origin.entered ?? entered;
      call.trace = origin.trace;
      if (origin.isLast) call.patienceMs = LISTING_PATIENCE_MS;
      origin.onStart?.(() => call.cancel());
      const stopListening = onAbort(origin.signal, () => call.cancel());
      const stopReporting = origin.onProgress && reportProgress(call, origin.onProgress);
      services.calls.set(call.traceId, call);
      services.glance.renew();
      return new Promise<Envelope>((answer, fail) => {
        const work = start(call, raw, origin, answer)
          .then(answer, fail)
          .finally(() => {
            services.calls.delete(call.traceId);
            inFlight.delete(work);
          });
        inFlight.add(work);
      }).finally(() => {
        stopListening();
        stopReporting?.();
      });
    },

    decisions: createDecisions(services),
    store: services.store,
    servers: services.servers,
    explain: (raw) => explainCall(afresh(), raw),
    look: async (task) => (await import("./look.js")).look(afresh(), task),
    settings: async () => (await afresh().settings()).settings,

    async attend(id) {
      const { checkout, task } = await pickCheckout(afresh(), id);
      const { settings } = await services.settings();
      const { workshop, place } = createContext(services, new Call("cli"), { checkout, task, settings });
      const { attend, environmentOf, folderOf } = await import("../tasks/worktree/workplace.js");
      attend(workshop, place);
      return { env: await environmentOf(workshop, place), folder: folderOf(workshop, place) };
    },

    async steering(raw) {
      const { buildSteering } = await import("./steering/steering.js");
      return buildSteering(afresh(), raw);
    },

    close() {
      closing ??= (async () => {
        for (const call of services.calls.values()) call.cancel("The portal was closed while the call ran.");
        await Promise.all(inFlight);
        await Promise.all([services.servers.close(), services.residents.close()]);
        await housekeeping.finished();
        // A store that is out of order has been reported to every call that needed it.
        await services.store.close().catch(() => {});
        services.locks.close();
        services.sandbox.close();
      })();
      return closing;
    },
  };
}
