import { showCommand } from "../base/process/process.js";
import { runCommand } from "../tools/run-command.js";
import type { Invocation } from "./source.js";

/** An invocation that runs a program which the repository declares, in the checkout's root. */
export function bindCommand(argv: string[], stdin?: string): Invocation {
  return {
    async footprint({ root, mainCheckout, governing }) {
      const { runsCheckoutCode } = await import("../policy/scripts/checkout-code.js");
      const isEditable = runsCheckoutCode(argv, { cwd: root, root, main: mainCheckout, governing: await governing() });
      return isEditable ? { runs: "checkout", script: { line: argv, cwd: root } } : { runs: "own" };
    },
    preview: async ({ root }) =>
      `In ${root}, run:\n${showCommand(argv)}${stdin && stdin !== "{}" ? `\nwith this on stdin:\n${stdin}` : ""}`,
    run: (context) => runCommand(argv, { cwd: context.root, stdin }, context),
  };
}
