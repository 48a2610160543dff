import { mkdirSync } from "node:fs";
import { join, posix } from "node:path";
import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { didYouMean } from "../../base/nearest.js";
import { inShell, showCommand } from "../../base/process/process.js";
import { clip } from "../../base/text.js";
import { poll } from "../../base/waiting.js";
import { hasLockFile, packageManager, readProjectScripts } from "../../catalog/project-scripts/project-scripts.js";
import type { Footprint } from "../../policy/footprint.js";
import type { SandboxSpec } from "../../policy/sandbox/spec.js";
import { maskPreview } from "../../policy/secrets/secrets.js";
import { presentProcess } from "../../tasks/processes/processes.js";
import { environmentOf, portsOf, processesOf, templateFillerFor } from "../../tasks/worktree/workplace.js";
import { defineTool } from "../define.js";
import { scriptFootprint } from "../project-script.js";
import { folderAt } from "../run-command.js";
import { sandboxInput } from "../sandbox-input.js";
import type { CheckoutContext } from "../tool-context.js";
import { endedEarly, nameInput } from "./named.js";

/** How long to watch a new process. A mistyped command exits within this time, so process.start can report it. */
const EARLY_EXIT_MS = 300;

const input = z
  .strictObject({
    name: nameInput,
    command: z.string().min(1).optional().describe("A bash command, which stays in the foreground."),
    script: z
      .string()
      .min(1)
      .optional()
      .describe('In its place, a script of package.json, a Makefile or a justfile: "dev".'),
    args: z.array(z.string()).optional().describe("For the script. {port} is the task's port."),
    cwd: z.string().optional().describe("A folder in the checkout, such as a package's; by default its root."),
    ...sandboxInput,
  })
  .refine(({ command, script }) => !command !== !script, "give either command or script")
  .refine(({ command, args }) => !command || !args?.length, "args are for a script; write them into the command");

function scriptIn(folder: { absolute: string; path: string }, name: string, { root }: CheckoutContext) {
  const runner = packageManager(hasLockFile(folder.absolute) ? folder.absolute : root);
  const { scripts } = readProjectScripts(folder.absolute, runner);
  const found = scripts.find(({ tool }) => tool === `run.${name}` || tool === name);
  if (found) return { ...found, file: posix.join(folder.path, found.file) };
  const names = scripts.map(({ tool }) => tool.slice("run.".length));
  const message = `There is no script "${clip(name, 100)}" in ${folder.path}.${didYouMean(name, names)}`;
  const choices = names.length > 0 ? `Its scripts: ${clip(names.join(", "), 500)}. ` : "";
  throw new ToolError("NOT_FOUND", message, { next: `${choices}For another package's, pass cwd.` });
}

async function plan(
  { name, command, script = "", args = [], cwd: given }: z.output<typeof input>,
  context: CheckoutContext,
) {
  const folder = folderAt(given, context);
  const cwd = folder.absolute;
  if (command) {
    const footprint: Footprint = {
      command: { line: command, cwd, background: true },
      standsFor: ["shell.run"],
    };
    return { name, cwd, argv: inShell(command, cwd), shown: command, footprint };
  }
  const found = scriptIn(folder, script, context);
  const { taskServices, workplace } = context;
  const fill = templateFillerFor(taskServices, workplace, await portsOf(taskServices, workplace));
  const words = args.map((word) => fill(word));
  const { command: redefined, ...rest } = scriptFootprint(found, words, cwd);
  const argv = [...found.run, ...words];
  const footprint: Footprint = {
    ...rest,
    standsFor: [found.tool],
    ...(redefined ? { command: { ...redefined, background: true } } : { effect: "write" }),
  };
  return { name, cwd, argv, shown: showCommand(argv), footprint };
}

export default defineTool({
  name: "process.start",
  description: "Start a dev server or a watcher in the background. It runs until process.stop, or the end of its task.",
  effect: "execute",
  input,
  example: { name: "web", script: "dev" },
  notes:
    "In a task it gets the task's variables, and should listen on the task's port, $TOOLCRIB_PORT. It runs in the sandbox, and its addresses work from outside. Next: process.wait.",
  keywords: "launch run app serve daemon keep running long lived watch mode",
  plan,
  footprint: ({ footprint }) => ({ ...footprint, startsProcess: true }),
  preview: ({ cwd, shown }) => `In ${cwd}, run in the background:\n${shown}`,
  async run({ name, cwd, argv, shown }, context) {
    const { taskServices, workplace, root, signal } = context;
    const secrets = context.secrets();

    const ports = await portsOf(taskServices, workplace);
    const processes = processesOf(taskServices, workplace);
    let sandbox: SandboxSpec | undefined;
    const describe = async (folder: string) => {
      // The process needs its own temporary folder, because the portal's is deleted when the portal exits.
      const temporary = join(folder, "tmp");
      mkdirSync(temporary);
      sandbox = await taskServices.sandbox.specForBackground(workplace, { background: folder, temporary });
      // Python buffers its output when it writes to a pipe, which would delay the log.
      const env = { PYTHONUNBUFFERED: "1", ...(await environmentOf(taskServices, workplace)) };

      const command = clip(maskPreview(shown, secrets), 300);
      return { stateFolder: taskServices.stateFolder, command, argv, root, cwd, env, sandbox, secrets };
    };
    // task.finish holds the same lock, so a process cannot start while its task is being closed.
    await context.exclusively("files", () => processes.start(name, describe));

    const deadline = Date.now() + EARLY_EXIT_MS;
    const check = () => {
      const found = processes.get(name);
      return found.state !== "running" || Date.now() > deadline ? found : undefined;
    };
    const started = await poll(check, signal, 25);
    if (started.state !== "running" && started.exitCode !== 0) throw endedEarly(started, "at once");
    return {
      ...presentProcess(started),
      ports,
      ...(sandbox && { sandboxed: true }),
      ...(started.state !== "running" && {
        warnings: ["It has ended already, and so has whatever it started. Leave out any &."],
      }),
    };
  },
});
