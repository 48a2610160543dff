import { join } from "node:path";
import { ToolError } from "../../base/errors.js";
import type { JsonObject } from "../../base/formats/json.js";
import { runProcess } from "../../base/process/process.js";
import type { ToolEntry } from "../../catalog/entry.js";
import { invalidInput } from "../../catalog/schema/validate.js";
import { environmentOf } from "../../tasks/worktree/workplace.js";
import type { Invocation, RunContext } from "../source.js";
import type { ModuleBinding } from "./bindings.js";
import { compiledModules, type ModuleJob, type ModuleMessage, moduleHost } from "./module-process.js";

/** Binds a TypeScript tool. Each call runs in its own process, and what it prints goes to the envelope's `stderr`. */
export function bindModule(entry: ToolEntry<ModuleBinding>, input: JsonObject): Invocation {
  const { file, previews, importsCheckout } = entry.binding;
  async function perform(action: "run" | "preview", context: RunContext): Promise<unknown> {
    const { root, mainCheckout, checkout, signal } = context;
    const job: ModuleJob = {
      action,
      file: join(mainCheckout, file),
      definedIn: mainCheckout,
      name: entry.name,
      input,
      root,
      cacheFolder: compiledModules(join(checkout.stateFolder, "cache")),
    };
    const replies: ModuleMessage[] = [];
    const onMessage = (sent: unknown) => {
      // The cast is safe because the sender is toolcrib's own module host.
      const message = sent as ModuleMessage;
      if (message.type === "progress") context.progress(message.text);
      else if (message.type === "log") context.log(message.text);
      else if (message.type === "attachment") context.attach(message.attachment);
      else replies.push(message);
    };
    const { exitCode, stdout, stderr } = await runProcess(moduleHost(), {
      cwd: root,
      env: await environmentOf(context.taskServices, context.workplace),
      stdin: JSON.stringify(job),
      signal,
      onMessage,
      launch:
        context.launch ??
        (importsCheckout || context.settings.sandbox.mode === "required" ? await context.inspection() : undefined),
    });
    context.log(stdout.text + stderr.text);
    const [reply] = replies;
    if (reply?.type === "result") return reply.data;
    if (reply?.type === "invalid") throw invalidInput(entry, reply.faults);
    if (reply?.type === "error")
      throw new ToolError(reply.code, reply.message.replaceAll(`${mainCheckout}/`, ""), reply);
    throw new ToolError(
      "COMMAND_FAILED",
      `${entry.name} ended its process with code ${exitCode}, and gave no result.`,
      { next: `Read stderr for the cause; ${file} may need mending.` },
    );
  }

  return {
    footprint: async () => ({ runs: importsCheckout ? "checkout" : "own" }),
    async preview(context) {
      const shown = previews ? await perform("preview", context) : undefined;
      return typeof shown === "string" ? shown : undefined;
    },
    async run(context) {
      const data = await perform("run", context);
      return typeof data === "string" ? { text: data } : data;
    },
  };
}
