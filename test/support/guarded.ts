import { expect, vi } from "vitest";
import { toolcrib } from "./command.js";
import { makeFolder } from "./repository.js";
import { atTerminal } from "./terminal.js";
import { openRepository, openTrusted } from "./workspace.js";

export const PROMPT = "Approve? [y/N]";

/** Opens a repository with the default policy, which most tests relax. `settings` is its ai-workspace.toml. */
export async function guarded(settings = "", files = {}, { trusted = true } = {}) {
  vi.stubEnv("XDG_CONFIG_HOME", makeFolder({ "toolcrib/settings.toml": "[shell]\nlogin = false\n" }).root);
  const repository = await (trusted ? openTrusted : openRepository)({
    ...(settings && { "ai-workspace.toml": settings }),
    ...files,
  });
  const { root, call } = repository;
  return {
    ...repository,
    /** Returns policy's decision for a call, from a dry run: "allow", "ask" or "deny". */
    async decision(tool, input, more = {}) {
      const { data, error } = await call(tool, input, { ...more, dryRun: true });
      return data?.decision ?? (error.code === "DENIED" ? "deny" : error.code);
    },
    /** Makes a call, expects it to need approval, and returns the approval request. */
    async asks(tool, input = undefined, more = {}) {
      const envelope = await call(tool, input, more);
      expect(envelope).toMatchObject({ status: "approval_required" });
      return envelope.data;
    },
    /** Runs `toolcrib approve` in a terminal and types `typed` at its prompt. */
    answer: ({ approvalId }, typed = "y") => atTerminal(root, ["approve", approvalId], { answers: [[PROMPT, typed]] }),
    cli: (...args) => toolcrib(root, args),
  };
}

export const rule = (decision, command = undefined, tool = "shell.run") =>
  `[[policy.rules]]\ntool = "${tool}"\n${command ? `command = "${command}"\n` : ""}decision = "${decision}"\n`;
