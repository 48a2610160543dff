import { createInterface } from "node:readline/promises";
import type { Envelope } from "../../../base/envelope.js";
import { isObject } from "../../../base/formats/json.js";
import type { Repository } from "../../../base/git/repository.js";
import { sha256 } from "../../../base/hash.js";
import { startedByPortal } from "../../../base/process/ancestry.js";
import { readSettings } from "../../../base/settings/settings.js";
import { printable, tail } from "../../../base/text.js";
import { addGrant, REACH } from "../../../policy/grants.js";
import { Sandbox } from "../../../policy/sandbox/sandbox.js";
import { isTrusted } from "../../../policy/trust.js";
import { verifyChecks } from "../../../tasks/verification/detect.js";
import { EXIT, print } from "../output.js";
import { sendCall } from "../session.js";

/** An offer that nobody answers must not hold up a script that runs at a terminal. */
const OFFER_TIMEOUT_MS = 15_000;

const isAtTerminal = () => process.stdin.isTTY && process.stdout.isTTY && !startedByPortal();

async function confirm(question: string, signal?: AbortSignal): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `, { signal }), closed]).catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

const dataOf = ({ data }: Envelope) => (isObject(data) ? data : {});

/** Makes a call. If it fails for a blocked host, offers to grant that and has `retry` go on. Returns whether it passed. */
async function attempt(
  repository: Repository,
  what: string,
  envelope: Envelope,
  retry: () => Promise<Envelope>,
): Promise<boolean> {
  const { blocked: listed, text = "" } = dataOf(envelope);
  const blocked = Array.isArray(listed) ? listed.map((host) => printable(String(host))) : [];
  const { on: isSandboxed } = await new Sandbox(repository).state();
  if (envelope.status === "ok") {
    const where = isSandboxed ? " in the sandbox" : "";
    print(`${what} passed${where}.${blocked.length > 0 ? ` It did without ${blocked.join(", ")}.` : ""}`);
    return true;
  }
  if (envelope.status === "approval_required") {
    print(
      `${what} waits for you: ${envelope.data.reason} Run toolcrib approve ${envelope.data.approvalId}, and try again.`,
    );
    return false;
  }
  const why = envelope.status === "error" ? envelope.error.message : "";
  print(`${what} failed: ${why}\n${printable(tail(String(text), 2000))}`);
  if (!isSandboxed) return false;
  if (blocked.length === 0) {
    print(
      'If that works outside the sandbox, it may need [sandbox] env, readable or writable. Or write its step as { command = "…", sandbox = false }.',
    );
    return false;
  }
  print(
    `To allow that for the whole team, add this to ai-workspace.toml:\n  [sandbox]\n  hosts = ${JSON.stringify(blocked)}`,
  );
  if (!isAtTerminal() || !(await confirm(`Or allow ${blocked.join(", ")} now, for yourself in this clone?`)))
    return false;
  const covers = blocked.map((host) => REACH + host);
  addGrant(repository, { covers, keys: covers.map(sha256), task: null });
  return attempt(repository, what, await retry(), retry);
}

/** Runs setup and the checks in a task that is then finished, just as an agent would, and says what they need. */
export async function trySandbox(repository: Repository): Promise<number> {
  const call = (tool: string, input: object, taskSession?: unknown) =>
    sendCall(repository.main, { tool, input, taskSession }, { uncut: true, isPerson: true });
  const started = await call("task.start", { title: "Try the sandbox" });
  const { taskSession } = dataOf(started);
  const hasQuick = (await readSettings(repository.main, true)).settings.verify.quick.length > 0;
  const verify = async (what: string, quick: boolean) => {
    const run = () => call("verify", { fresh: true, quick }, taskSession);
    return attempt(repository, what, await run(), run);
  };
  const passed =
    (await attempt(repository, "Setup", started, () => call("task.resume", {}, taskSession))) &&
    [await verify("Verification", false), !hasQuick || (await verify("The quick checks", true))].every(Boolean);
  const finished = taskSession ? await call("task.finish", {}, taskSession) : undefined;
  const warnings = finished && dataOf(finished).warnings;
  if (Array.isArray(warnings)) print(printable(warnings.join("\n")));
  if (finished && finished.status !== "ok") print(`The task ${taskSession} is still there. toolcrib tasks shows it.`);
  return passed ? EXIT.ok : EXIT.error;
}

/** Offers `trySandbox`, if there is something to try. */
export async function offerToTrySandbox(repository: Repository): Promise<void> {
  const { main } = repository;
  const { settings } = await readSettings(main, true);
  const hasSteps = settings.tasks.setup.length + verifyChecks(settings, main, main, true).length > 0;
  if (!hasSteps || !repository.git || !isTrusted(repository)) return;
  const where = (await new Sandbox(repository).state()).on ? " and in the sandbox" : "";
  print(`\ntoolcrib doctor --try runs setup and the checks once, in a new task${where}, and says what they need.`);
  if (isAtTerminal() && (await confirm("Try them now?", AbortSignal.timeout(OFFER_TIMEOUT_MS))))
    await trySandbox(repository);
}
