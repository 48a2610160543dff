import type { Repository } from "../../base/git/repository.js";
import { readSettings } from "../../base/settings/settings.js";
import { Sandbox } from "../../policy/sandbox/sandbox.js";
import { isTrusted } from "../../policy/trust.js";
import { type Finding, fault, forPeople, ok, warning } from "./finding.js";

export async function checkSandbox(repository: Repository): Promise<Finding[]> {
  const { settings } = await readSettings(repository.main, isTrusted(repository));
  const state = await new Sandbox(repository).state();
  if (state.on)
    return [
      ok(
        "sandbox",
        `It is on: ${state.backend.name} let ordinary work through, and blocked a write and a connection here.`,
      ),
    ];
  const { mode } = settings.sandbox;
  const message = `It is off, since ${state.why}. ${mode === "required" ? "It is required, so no command runs." : "The project's scripts, checks and hooks run unconfined, with all your rights. Commands that are not reads ask, in a task too."}`;
  if (mode === "off") return [ok("sandbox", message)];
  return [(mode === "required" ? fault : warning)("sandbox", message, forPeople(`Ask the user to ${state.fix}.`))];
}
