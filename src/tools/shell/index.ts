import * as z from "zod";
import { inShell } from "../../base/process/process.js";
import { withoutSecretDiffs } from "../../policy/secrets/secret-files.js";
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
  keywords: "execute terminal script program build tests install",
  preview: ({ command, cwd }, context) => `In ${folderAt(cwd, context).absolute}, run:\n${command}`,
  footprint: ({ command, cwd }, context) => ({
    command: { line: command, cwd: folderAt(cwd, context).absolute },
  }),
  async run({ command, cwd }, context) {
    const folder = folderAt(cwd, context).absolute;
    if (context.effect !== "read") return runCommand(inShell(command, folder), { cwd: folder }, context);
    // Filter the output, because a command such as `git show` can print a secret file's diff without naming the file.
    const data = await runCommand(inShell(command, folder), { cwd: folder, env: SAFE_GIT_ENV }, context);
    return data.text.includes("diff --") ? { ...data, text: withoutSecretDiffs(data.text) } : data;
  },
});

export default [run];
