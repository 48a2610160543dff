import { removeTaskVariables } from "../../base/process/task-variables.js";
import { removeUnexpanded } from "../../base/process/unexpanded.js";

const args = process.argv.slice(2);
const [command, argument, event] = args;

removeUnexpanded(process.env);
removeTaskVariables(process.env);

// A host waits for `serve` and `hook` each time it starts, so these two commands skip loading the argument parser.
if (command === "serve" && args.length === 1)
  void import("../mcp/stdio.js").then(({ serveOnStdio }) => serveOnStdio("."));
else if (command === "hook" && !argument?.startsWith("-"))
  void import("../hook/hook.js").then(({ hook }) => hook(".", argument, event));
else if (command === "sandboxed" && argument)
  void import("../hook/sandboxed.js").then(async ({ runSandboxed }) => {
    process.exitCode = await runSandboxed(argument);
  });
else void import("./program.js").then(({ run }) => run(args));
