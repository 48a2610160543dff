import type { Envelope } from "../base/envelope.js";
import { extend } from "../base/extend.js";
import type { Repository } from "../base/git/repository.js";
import type { Settings } from "../base/settings/schema.js";
import type { Servers } from "../sources/mcp/servers.js";
import type { Store } from "../store/records.js";
import type { Task } from "../store/work.js";
import { hasWorktree } from "../tasks/lookup.js";
import type { CheckoutContext } from "../tools/tool-context.js";
import { createDecisions, type Decisions } from "./approvals/answers.js";
import { Call, type Origin } from "./call.js";
import { type Explanation, explainCall } from "./explain.js";
import { runCall } from "./pipeline.js";
import { createHousekeeping } from "./record/housekeeping.js";
import { hideSecrets, openContext } from "./services/context.js";
import { createServices, type Services } from "./services/services.js";

/** The entry point that MCP, the command line and the library share. It validates each `raw` argument itself. */
export interface Portal {
  call(raw: unknown, origin: Origin): Promise<Envelope>;
  steering(raw: unknown): Promise<string>;
  explain(raw: unknown): Promise<Explanation>;
  settings(): Promise<Settings>;
  /**
   * Marks a task as in use by a person's host until this portal closes. Returns the task's environment variables, and a
   * folder that is deleted with the task.
   */
  markInUse(task: string): Promise<{ env: NodeJS.ProcessEnv; folder: string }>;
  /** Ends that, and tells the user if the host has left work to review. */
  leave(task: string): Promise<void>;
  /** Opens the main checkout without a call or a trace. The context's `mask` also hides the secrets of `task`. */
  context(task?: Task): Promise<CheckoutContext>;
  readonly repository: Repository;
  readonly decisions: Decisions;
  readonly store: Store;
  readonly servers: Pick<Servers, "list" | "whyDisabled">;
  /** Stops the calls in flight, waits for them, and writes out what is queued. */
  close(): Promise<void>;
}

export function openPortal(cwd: string): Portal {
  const services = createServices(cwd);
  const housekeeping = createHousekeeping(services);
  const inFlight = new Set<Promise<unknown>>();
  const entered = new Set<string>();
  let closing: Promise<void> | undefined;

  /** Each new request must see the current settings and trust, so drop what earlier requests cached. */
  function withFreshCache(): Services {
    services.cache.invalidate();
    return services;
  }

  return {
    call(raw, origin) {
      if (closing) return Promise.reject(new Error("This workspace is closed. Open it again with openWorkspace."));
      const call = new Call(extend(origin, { entered: origin.entered ?? entered }));
      origin.onStart?.(() => call.cancel());
      return new Promise<Envelope>((answer, fail) => {
        const work = runCall(services, call, raw, { answerEarly: answer })
          .then(({ envelope, loaded }) => {
            // Do not prune if the settings have errors: an unreadable part may ask for a longer retention.
            if (loaded.problems.length === 0)
              housekeeping.afterCall(loaded.settings, envelope.truncated?.totalBytes ?? 0);
            answer(envelope);
          })
          .catch(fail)
          .finally(() => inFlight.delete(work));
        inFlight.add(work);
      });
    },

    repository: services.repository,
    decisions: createDecisions(services),
    store: services.store,
    servers: services.servers,
    explain: (raw) => explainCall(withFreshCache(), raw),
    async context(task) {
      const { context } = await openContext(withFreshCache(), "none");
      if (task && hasWorktree(task)) await hideSecrets(services, context, task);
      return context;
    },
    settings: async () => (await withFreshCache().settings()).settings,

    async markInUse(id) {
      const { taskServices, workplace } = (await openContext(withFreshCache(), id)).context;
      const { markInUse, environmentOf, folderOf } = await import("../tasks/worktree/workplace.js");
      markInUse(taskServices, workplace);
      return { env: await environmentOf(taskServices, workplace), folder: folderOf(taskServices, workplace) };
    },

    async leave(id) {
      const { taskServices } = (await openContext(withFreshCache(), "none")).context;
      (await import("../tasks/worktree/workplace.js")).markUnused(taskServices, id);
      await (await import("../tasks/status/notify.js")).notifyOfStop(taskServices, id);
    },

    async steering(raw) {
      const { buildSteering } = await import("./steering/steering.js");
      return buildSteering(withFreshCache(), raw);
    },

    close() {
      closing ??= (async () => {
        for (const call of services.calls.values()) call.cancel("The portal was closed while the call ran.");
        await Promise.all(inFlight);
        await Promise.all([services.servers.close(), services.resources.close()]);
        await housekeeping.finished();
        // If the store is broken, every call that needed it has already reported that.
        await services.store.close().catch(() => {});
        services.checkpoints.close();
        services.locks.close();
        services.sandbox.close();
      })();
      return closing;
    },
  };
}
