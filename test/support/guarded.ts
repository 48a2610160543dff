import { expect, vi } from "vitest";
import { toolcrib } from "./command.js";
import { makeFolder } from "./repository.js";
import { atTerminal } from "./terminal.js";
import { openRepository, openTrusted } from "./workspace.js";

export const PROMPT = "Approve? [y/N]";

/** A repository under the default policy, with `settings` as its ai-workspace.toml. */
export async function guarded(settings = "", files = {}, { trusted = true } = {}) {
  vi.stubEnv("XDG_CONFIG_HOME", makeFolder({ "toolcrib/settings.toml": "[shell]\nlogin = false\n" }).root);
  const repository = await (trusted ? openTrusted : openRepository)({
    ...(settings && { "ai-workspace.toml": settings }),
    ...files,
  });
  const { root, call } = repository;
  return {
    ...repository,
    /** "allow", "ask" or "deny", as the gate decides it. Nothing runs. */
    async decision(tool, input, more = {}) {
      const { data, error } = await call(tool, input, { ...more, dryRun: true });
      return data?.decision ?? (error.code === "DENIED" ? "deny" : error.code);
    },
    /** The request of a call that must ask. */
    async asks(tool, input = undefined, more = {}) {
      const envelope = await call(tool, input, more);
      expect(envelope).toMatchObject({ status: "approval_required" });
      return envelope.data;
    },
    /** A person types `answer` at `toolcrib approve`. */
    answer: ({ approvalId }, typed = "y") => atTerminal(root, ["approve", approvalId], { answers: [[PROMPT, typed]] }),
    cli: (...args) => toolcrib(root, args),
  };
}

export const rule = (decision, command = undefined, tool = "shell.run") =>
  `[[policy.rules]]\ntool = "${tool}"\n${command ? `command = "${command}"\n` : ""}decision = "${decision}"\n`;
