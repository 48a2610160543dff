import { showCommand } from "../base/process/process.js";
import { runCommand } from "../tools/run-command.js";
import type { Invocation } from "./source.js";

/** An invocation that runs a program which the repository declares, in the checkout's root. */
export function bindCommand(argv: string[], stdin?: string): Invocation {
  return {
    footprint: async () => ({ runs: "declared" }),
    preview: async ({ root }) =>
      `In ${root}, run:\n${showCommand(argv)}${stdin && stdin !== "{}" ? `\nwith this on stdin:\n${stdin}` : ""}`,
    run: (context) => runCommand(argv, { cwd: context.root, stdin }, context),
  };
}
