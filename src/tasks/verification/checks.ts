import { inShell, runProcess } from "../../base/process/process.js";
import { plural } from "../../base/text.js";
import { maskSecrets, secretsIn } from "../../policy/secrets/secrets.js";
import type { Workshop } from "../services.js";
import { environmentOf, portsOf, type Workplace } from "../worktree/workplace.js";
import { excerptOf } from "./excerpt.js";

/** A shell's exit code when it does not find the program. */
export const NO_SUCH_PROGRAM = 127;

export interface CheckResult {
  command: string;
  exitCode: number;
  /** Both streams, masked. */
  output: string;
  durationMs: number;
  /** It was not run: it has passed on the files that it covers, as they are now. */
  reused?: true;
}

/** Runs the repository's own commands in turn. */
export async function runChecks(
  workshop: Workshop,
  place: Workplace,
  commands: string[],
  { stopAtFailure = false } = {},
): Promise<CheckResult[]> {
  const root = place.path;
  const results: CheckResult[] = [];
  for (const command of commands) {
    workshop.progress(`Running ${command}`);
    const started = Date.now();
    const env = await environmentOf(workshop, place);
    const { exitCode, stdout, stderr } = await runProcess(inShell(command, root), {
      cwd: root,
      env,
      signal: workshop.signal,
      launch: await workshop.launchIn(root, { ports: await portsOf(workshop, place) }),
    });
    workshop.signal.throwIfAborted();
    results.push({
      command: workshop.mask(command),
      exitCode,
      // A new task's variables, or a throwaway worktree's, are not yet among the call's secrets.
      output: workshop.mask(maskSecrets(stdout.text + stderr.text, secretsIn(env, workshop.settings.secrets.env))),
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
