import * as z from "zod";
import { inShell } from "../../base/process/process.js";
import { defineTool } from "../define.js";
import { folderAt, runCommand } from "../run-command.js";
import { sandboxInput } from "../sandbox-input.js";

/**
 * Read-only commands get these git settings. Otherwise a folder of ordinary files could pose as a bare repository,
 * whose configuration makes `git log` run a program.
 */
const SAFE_GIT_ENV = {
  GIT_CONFIG_PARAMETERS:
    `${process.env.GIT_CONFIG_PARAMETERS ?? ""} 'safe.bareRepository=explicit' 'core.fsmonitor=false'`.trim(),
};

const run = defineTool({
  name: "shell.run",
  description: "Run a bash command. No stdin; for servers, process.start.",
  effect: "execute",
  input: z.strictObject({
    command: z.string().min(1),
    cwd: z.string().optional().describe("A folder in the checkout; by default its root."),
    ...sandboxInput,
  }),
  example: { command: "npm test -- --reporter=dot" },
  notes:
    "Each call is a new shell, so cd and export do not carry over. For a slow command, raise timeout, beside input. For a server or a watcher, use process.start.",
  keywords: "execute terminal script program build, install or add a dependency, a single test",
  preview: ({ command, cwd }, context) => `In ${folderAt(cwd, context).absolute}, run:\n${command}`,
  footprint: ({ command, cwd }, context) => ({
    command: { line: command, cwd: folderAt(cwd, context).absolute },
  }),
  run({ command, cwd }, context) {
    const folder = folderAt(cwd, context).absolute;
    return runCommand(
      inShell(command, folder),
      { cwd: folder, env: context.effect === "read" ? SAFE_GIT_ENV : {} },
      context,
    );
  },
});

export default [run];
