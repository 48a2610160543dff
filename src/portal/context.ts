import { existsSync } from "node:fs";
import type { Checkout } from "../files/paths.js";
import { Trash } from "../files/trash.js";
import { maskSecrets } from "../policy/secrets.js";
import { isTrusted } from "../policy/trust.js";
import type { Settings } from "../settings/schema.js";
import type { Task } from "../store/work.js";
import { ToolError } from "../system/errors.js";
import { gitIn } from "../system/git.js";
import type { BuiltinContext } from "../tools/context.js";
import type { Call } from "./call.js";
import { relay } from "./outcomes.js";
import type { Services } from "./services.js";

export function createContext(
  services: Services,
  call: Call,
  { task, ...current }: { checkout: Checkout; task: Task | undefined; settings: Settings },
): BuiltinContext {
  const { root } = current.checkout;
  const { signal } = call;
  const { repository, stateFolder, store, locks, hooksPath } = services;
  const mask = (text: string) => maskSecrets(text, call.secrets);
  const progress = (message: string) => {
    call.progress = message;
  };
  return {
    ...current,
    workshop: {
      repository,
      stateFolder,
      store,
      locks,
      hooksPath,
      settings: current.settings,
      signal,
      mask,
      progress,
      launchIn: async (other, options) => call.launchIn?.(other, options),
    },
    leave: (id) => void services.entered.delete(id),
    enter(id) {
      services.entered.add(id);
      call.task = id;
    },
    root,
    signal,
    mainCheckout: services.repository.main,
    task: task?.id ?? null,
    place: task ?? { path: root },
    catalog: services.catalog,
    lacks: (tool) =>
      services.availability(tool, {
        root,
        trusted: () => tool.binding.kind === "builtin" || isTrusted(services.repository),
        provided: task && Object.keys(current.settings.tasks.env),
      }),
    store: services.store,
    get effect() {
      return call.effect;
    },
    get secrets() {
      return call.secrets;
    },
    get launch() {
      return call.launch;
    },
    inspection: () => services.sandbox.inspection(root),
    mask,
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
      relay: (traceId) => relay(services, call, traceId),
      cancel(traceId) {
        services.calls.get(traceId)?.cancel();
        return services.calls.has(traceId);
      },
    },
  };
}
