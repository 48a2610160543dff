import { inheritedEnvironment } from "../base/process/environment.js";
import { secretsIn } from "../policy/secrets/secrets.js";
import type { Task } from "../store/work.js";
import { hasWorktree } from "../tasks/lookup.js";
import { environmentOf } from "../tasks/worktree/workplace.js";
import type { BuiltinContext } from "../tools/context.js";
import { Call } from "./call.js";
import { createContext } from "./context/context.js";
import { useLoginShell } from "./context/login-shell.js";
import type { Services } from "./context/services.js";
import { pickCheckout } from "./resolve/checkout.js";

/** What a person who only looks may use of a tool's context. */
export type Look = Pick<BuiltinContext, "workshop" | "catalog" | "lacks" | "git" | "mask">;

/** The main checkout's context, outside any call. Its `mask` hides what a call in `task` would have hidden. */
export async function look(services: Services, task: Task | undefined): Promise<Look> {
  const { checkout } = await pickCheckout(services, "none");
  const { settings } = await services.settings();
  await useLoginShell(services, settings, false);
  const context = createContext(services, new Call("console"), { checkout, task: undefined, settings });
  context.hide([...secretsIn(inheritedEnvironment(), settings.secrets.env), ...services.secrets]);
  if (task && hasWorktree(task) && Object.keys(settings.tasks.env).length > 0)
    context.hide(secretsIn(await environmentOf(context.workshop, task), settings.secrets.env));
  return context;
}
