import { ToolError } from "../base/errors.js";
import { locate, statExisting } from "../base/files/paths.js";
import { type ProcessOptions, type ProcessResult, runProcess } from "../base/process/process.js";
import { asOnScreen } from "../base/process/screen.js";
import { withoutSecretDiffs, withoutSecretMatches } from "../policy/secrets/secret-output.js";
import { environmentOf } from "../tasks/worktree/workplace.js";
import type { BuiltinContext, CheckoutContext, ToolContext } from "./tool-context.js";

export interface CommandData {
  /** The command's stdout. */
  text: string;
  exitCode: number;
}

/** Reports the latest line of a program's output as the call's progress. */
export function progressFromOutput({ progress }: ToolContext): (chunk: Buffer) => void {
  return (chunk) => {
    const line = chunk
      .toString("utf8", Math.max(0, chunk.length - 4000))
      .trimEnd()
      .split(/[\r\n]/)
      .at(-1);
    if (line) progress(line);
  };
}

/** Returns a finished program's stdout and exit code, and logs its stderr. Throws unless the exit code is 0. */
export function commandData(
  { exitCode, stdout, stderr }: ProcessResult,
  context: BuiltinContext,
  what = "The command",
): CommandData {
  const { mask } = context.taskServices;
  context.log(asOnScreen(stderr.text, mask));
  context.dropped(stdout.droppedBytes);
  const data = { text: asOnScreen(stdout.text, mask), exitCode };
  if (exitCode === 0) return data;
  const inTask = context.task
    ? " A task's worktree starts without ignored folders, such as .venv or node_modules."
    : "";
  const next =
    exitCode === 127
      ? `A program was not found. Check its name, and that it is installed.${inTask}`
      : "Read its output and stderr for the cause.";
  throw new ToolError("COMMAND_FAILED", `${what} exited with ${exitCode}.`, { next, data });
}

/** Git can print a secret file's lines without the command naming it, as `git show` and `git grep X HEAD` do. */
function withoutSecretLines(result: ProcessResult, argv: string[]): ProcessResult {
  const { text } = result.stdout;
  const shown = text.includes("diff --") ? withoutSecretDiffs(text) : text;
  return {
    ...result,
    stdout: { ...result.stdout, text: /\bgit\b.*\bgrep\b/s.test(argv.join(" ")) ? withoutSecretMatches(shown) : shown },
  };
}

/** Git's history through a pipe, or its search without names. Either can print a file's lines without saying which it is. */
const MAY_DROP_FILE_NAMES =
  /\bgit\b[^|]{0,500}\b((grep|log|show|diff|cat-file|whatchanged)\b[^|]{0,500}\|(?!\|)|grep\b[^|]{0,500} -(\w*h|-heading))/;

export async function runCommand(
  argv: string[],
  options: Pick<ProcessOptions, "cwd" | "stdin" | "env">,
  context: BuiltinContext,
): Promise<CommandData> {
  const result = await runProcess(argv, {
    ...options,
    env: { ...(await environmentOf(context.taskServices, context.workplace)), ...options.env },
    runsScripts: true,
    launch: context.launch,
    signal: context.signal,
    watch: progressFromOutput(context),
  });
  if (context.effect !== "read") await context.taskServices.learnSecrets(context.root);
  const shown = withoutSecretLines(result, argv);
  if (MAY_DROP_FILE_NAMES.test(argv.join(" "))) {
    const { earlierSecretsIn } = await import("../policy/secrets/earlier-secrets.js");
    context.hide(await earlierSecretsIn(shown.stdout.text, context.taskServices.repository.main));
  }
  const data = commandData(shown, context);
  // A program may catch the signal and exit with 0, though it did not finish.
  if (context.signal.aborted)
    throw new ToolError("CANCELLED", "The command was stopped.", { next: "Run it again.", data });
  return data;
}

/** Resolves a tool's `cwd` input to a folder in the checkout. By default, that is the checkout's root. */
export function folderAt(cwd: string | undefined, { checkout }: CheckoutContext) {
  const place = locate(checkout, cwd ?? ".");
  if (statExisting(place).isDirectory()) return place;
  throw new ToolError("VALIDATION_ERROR", `cwd ${place.path} is not a folder.`, {
    next: "Name a folder, or leave cwd out.",
  });
}
