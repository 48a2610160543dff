import { inShell, runProcess } from "../../base/process/process.js";
import { asOnScreen } from "../../base/process/screen.js";
import type { Check } from "../../base/settings/checks.js";
import { plural } from "../../base/text.js";
import { maskSecrets, secretsIn } from "../../policy/secrets/secrets.js";
import type { TaskServices, Workplace } from "../services.js";
import { excerptOf } from "./excerpt.js";
import { environmentOf } from "./workplace.js";

/** A shell's exit code when it does not find the program. */
export const NO_SUCH_PROGRAM = 127;

export interface CheckResult {
  command: string;
  exitCode: number;
  /** Stdout followed by stderr, with secrets masked. */
  output: string;
  durationMs: number;
  /** The check was skipped, because it has already passed on the same files. */
  reused?: true;
}

/** Runs the repository's commands one after another, with the workplace's variables, in the sandbox. */
export async function runChecks(
  services: TaskServices,
  workplace: Workplace,
  steps: Check[],
  { stopAtFailure = false } = {},
): Promise<CheckResult[]> {
  const root = workplace.path;
  const results: CheckResult[] = [];
  for (const step of steps) {
    const { command } = step;
    services.progress(`Running ${command}`);
    const started = Date.now();
    const env = await environmentOf(services, workplace);
    const { exitCode, stdout, stderr } = await runProcess(inShell(command, root), {
      cwd: root,
      env,
      signal: services.signal,
      runsScripts: true,
      launch: await services.sandbox.launchStep(workplace, step),
    });
    services.signal.throwIfAborted();
    await services.learnSecrets(root);
    // Mask the secrets in `env` too: the call does not yet know those of a new task or a temporary worktree.
    const mask = (text: string) => services.mask(maskSecrets(text, secretsIn(env, services.settings.secrets.env)));
    results.push({
      command: services.mask(command),
      exitCode,
      output: mask(asOnScreen(stdout.text, mask) + asOnScreen(stderr.text, mask)),
      durationMs: Date.now() - started,
    });
    if (exitCode !== 0 && stopAtFailure) break;
  }
  return results;
}

export function summarize(results: CheckResult[]): string {
  const failed = results.find(({ exitCode }) => exitCode !== 0);
  if (failed) return `${failed.command} exited with ${failed.exitCode}`;
  const reused = results.filter((result) => result.reused).length;
  return `${plural(results.length, "check")} passed${reused > 0 ? `, ${reused} of them earlier on the same files` : ""}`;
}

export const logOf = (results: CheckResult[]): string =>
  results.map(({ command, output, exitCode }) => `$ ${command}\n${output.trimEnd()}\n[exit ${exitCode}]\n`).join("\n");

export const failureText = (results: CheckResult[]): string =>
  excerptOf(logOf(results.filter(({ exitCode }) => exitCode !== 0)));
