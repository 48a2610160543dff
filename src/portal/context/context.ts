import { existsSync } from "node:fs";
import { ToolError } from "../../base/errors.js";
import type { Checkout } from "../../base/files/paths.js";
import { Trash } from "../../base/files/trash.js";
import { gitIn } from "../../base/git/git.js";
import type { Settings } from "../../base/settings/schema.js";
import { lazy } from "../../base/waiting.js";
import { maskSecrets } from "../../policy/secrets/secrets.js";
import type { Task } from "../../store/work.js";
import { CAPABILITIES } from "../../tools/capabilities.js";
import type { BuiltinContext } from "../../tools/context.js";
import type { Call } from "../call.js";
import { relay } from "../execute/outcomes.js";
import { spillOf } from "../record/record.js";
import { currentCatalog, findTool, reach } from "../resolve/find-tool.js";
import type { Services } from "./services.js";

/** What changes as a call goes on. Getters in an object literal would cost more than the rest of a quick call. */
class Changing {
  readonly #call: Call;

  constructor(call: Call) {
    this.#call = call;
  }

  get effect() {
    return this.#call.effect;
  }

  get secrets() {
    return this.#call.secrets;
  }

  get launch() {
    return this.#call.launch;
  }
}

export function createContext(
  services: Services,
  call: Call,
  { task, checkout, settings }: { checkout: Checkout; task: Task | undefined; settings: Settings },
): BuiltinContext {
  const { root } = checkout;
  const { signal } = call;
  const { repository, stateFolder, store, locks, hooksPath, servers, residents } = services;
  const mask = (text: string) => maskSecrets(text, call.secrets);
  const progress = (message: string) => {
    call.progress = message;
  };
  const site = lazy(async () => {
    if (root === repository.main) return { root, variables: {} };
    const { environmentOf } = await import("../../tasks/worktree/workplace.js");
    return { root, variables: await environmentOf(context.workshop, context.place) };
  });
  const steady: Omit<BuiltinContext, keyof Changing> = {
    checkout,
    settings,
    workshop: {
      repository,
      stateFolder,
      store,
      locks,
      hooksPath,
      settings,
      signal,
      mask,
      progress,
      stopServersIn: async (path) => void (await Promise.all([servers.leave(path), residents.leave(path)])),
      launchIn: async (other, options) => call.launchIn?.(other, options),
    },
    leave: (id) => void call.entered.delete(id),
    enter(id) {
      call.entered.add(id);
      call.task = id;
    },
    root,
    signal,
    mainCheckout: services.repository.main,
    task: task?.id ?? null,
    place: task ?? { path: root },
    catalog: {
      current: () => currentCatalog(services, { patienceMs: call.patienceMs }),
      find: (name) => findTool(services, name, (server) => reach(context, server)),
    },
    servers: {
      route: async (name) =>
        servers.route(name, {
          site: await site(),
          signal,
          hide: context.hide,
        }),
    },
    lacks: async (tool) =>
      tool.binding.kind === "mcp"
        ? servers.lack(tool.binding.server, await site())
        : (tool.binding.kind === "builtin" && (await CAPABILITIES[tool.category]?.(context))) ||
          services.availability(tool, {
            root,
            trusted: () => tool.binding.kind === "builtin" || services.trusted(),
            provided: task && Object.keys(settings.tasks.env),
          }),
    store: services.store,
    inspection: () => services.sandbox.inspection(root),
    mask,
    hide: (secrets) => call.hide(secrets),
    traceContext: () => call.span?.context(),
    resident: (name, create) => residents.get(name, create),
    git: gitIn(root, signal),
    trash: new Trash(services.stateFolder, root),
    exclusively: (name, action) =>
      locks.hold(
        `${name} ${root}`,
        () => {
          // A write that waited for the lock must not bring a finished task's folder back.
          if (existsSync(root)) return action();
          throw new ToolError("NOT_FOUND", `${root} has just been removed.`, { next: "Start a new task." });
        },
        signal,
      ),
    progress,
    log(text) {
      call.stderr += text;
    },
    attach(attachment) {
      call.attachments.push(attachment);
    },
    dropped(bytes) {
      call.droppedBytes += bytes;
    },
    calls: {
      inner: (request, own) => call.inner?.(request, own) ?? Promise.reject(new Error("This is no call.")),
      share: async (envelopes, beside) =>
        call.whole
          ? envelopes
          : (await import("../results/share.js")).share(
              envelopes,
              settings.limits.result_bytes,
              spillOf(services, call),
              {
                beside,
                dropped: call.droppedWithin,
              },
            ),
      relay: (traceId) => relay(services, call, traceId),
      cancel(traceId) {
        services.calls.get(traceId)?.cancel();
        return services.calls.has(traceId);
      },
    },
  };
  const context: BuiltinContext = Object.assign(new Changing(call), steady);
  return context;
}
