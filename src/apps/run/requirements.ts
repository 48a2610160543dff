import { ToolError, unavailable } from "../../base/errors.js";
import type { Repository } from "../../base/git/repository.js";
import { didYouMean } from "../../base/nearest.js";
import { which } from "../../base/process/which.js";
import { clip } from "../../base/text.js";
import { HOSTS, hostNamed } from "../../hosts/hosts.js";
import { Sandbox } from "../../policy/sandbox/sandbox.js";
import { isTrusted } from "../../policy/trust.js";

const RUNNABLE = HOSTS.filter(({ headless }) => headless);

const programOf = ({ programs }: (typeof HOSTS)[number], cwd: string) =>
  programs.map((name) => which(name, { cwd })).find(Boolean);

/** The hosts on this machine that can be run. */
export const installedHosts = (cwd: string) =>
  RUNNABLE.filter((host) => programOf(host, cwd)).map(({ id, title }) => ({ id, title }));

/** Finds a host's program. Throws unless toolcrib's policy can take the place of that host's prompts in the checkout at `root`. */
export async function requireSafeHost(repository: Repository, root: string, name: string, args: string[]) {
  const host = hostNamed(name);
  const headless = await host?.headless?.();
  const names = RUNNABLE.map(({ id }) => id);
  if (!host || !headless)
    throw new ToolError(
      "VALIDATION_ERROR",
      `toolcrib cannot run "${clip(name, 60)}" unattended.${host ? "" : didYouMean(name, names)}`,
      { next: `Use one of: ${names.join(", ")}.` },
    );
  const program = programOf(host, repository.main);
  if (!program)
    throw unavailable(`${host.title} is not installed: ${host.programs[0]} is not on PATH.`, "install it and log in");
  if (!isTrusted(repository))
    throw unavailable(
      "A run lets the host load this repository's hooks and settings, and you have not trusted it.",
      "look it over, and run toolcrib trust",
    );
  const sandbox = new Sandbox(repository);
  const state = await sandbox.state().finally(() => sandbox.close());
  if (!state.on)
    throw unavailable(`A run keeps the host's commands in the sandbox, which is off: ${state.why}.`, state.fix);
  const areOff = /^(off|0|false|no)$/i.test(process.env.TOOLCRIB_HOOKS?.trim() ?? "");
  const skipped = areOff
    ? { why: "TOOLCRIB_HOOKS is off", fix: "Unset that variable." }
    : headless.whyUnguarded(args, repository.main, root);
  if (skipped)
    throw new ToolError("UNAVAILABLE", `${host.title} would skip the hooks that keep a run safe: ${skipped.why}.`, {
      next: skipped.fix,
    });
  return { host, headless, program };
}
