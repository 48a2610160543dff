import { join } from "node:path";
import { ToolError } from "../../base/errors.js";
import { entryAt } from "../../base/files/paths.js";
import { isObject } from "../../base/formats/json.js";
import { locateRepository } from "../../base/git/repository.js";
import { newId } from "../../base/hash.js";
import { isListening } from "../../base/network/loopback.js";
import type { Confinement } from "../../policy/sandbox/bubblewrap.js";
import { portsOf } from "../../tasks/worktree/workplace.js";
import type { BuiltinContext } from "../../tools/context.js";
import type { Call } from "../call.js";
import type { Services } from "../context/services.js";
import type { Verdict } from "../verdict.js";

const SIGNS_OF_THE_WALL =
  /Read-only file system|EROFS|Device or resource busy|EBUSY|Network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|ECONNREFUSED|Connection refused|name resolution|[Cc]ould not resolve|(Failed to|Couldn't|Cannot) connect|dial (tcp|udp|unix)/i;

function withSandboxAdvice(error: unknown, call: Call, { footprint, situation }: Verdict): unknown {
  if (!(error instanceof ToolError) || error.code !== "COMMAND_FAILED") return error;
  const output = `${call.stderr.slice(-20_000)}${isObject(error.data) ? String(error.data.text).slice(-20_000) : ""}`;
  const mayLeave = footprint.command && situation.settings.sandbox.mode !== "required";
  const way = mayLeave
    ? "repeat the call with sandbox: false in its input, which asks the user"
    : "ask the user to run it, or to widen [sandbox]";
  if (!SIGNS_OF_THE_WALL.test(output))
    return new ToolError(error.code, error.message, {
      data: error.data,
      next: `${error.next} It ran in the sandbox; if that was the cause, ${way}.`,
    });
  const message = `${error.message} The sandbox seems to have stopped it: it allows no network beyond the task's ports, and no writes outside the checkout, to git's folder or to agents' settings.`;
  const next = /\.git\b/.test(output) ? `Use git.commit to commit. Otherwise ${way}.` : `If it must, ${way}.`;
  return new ToolError(error.code, message, { data: error.data, next });
}

/** Runs `work` with its processes in the sandbox. */
export async function runConfined<T>(
  services: Services,
  call: Call,
  context: BuiltinContext,
  verdict: Verdict & { confinement: Confinement },
  work: () => Promise<T>,
): Promise<T> {
  const { root, checkout, settings, trash } = context;
  const governing = await verdict.situation.governing();
  const { sandbox } = services;
  call.launchIn = async (other, { ports = [], temporary } = {}) => {
    const own =
      other === root
        ? checkout
        : { ...checkout, root: other, gitDirs: Object.values(locateRepository(other).git ?? {}) };
    // Joining ports costs a command the start of a relay, so that waits until there is a server to reach.
    const inUse = temporary !== undefined || (await Promise.all(ports.map(isListening))).includes(true);
    return sandbox.launcher(verdict.confinement, settings, {
      checkout: own,
      governing,
      ports: inUse ? ports : [],
      ...(temporary && { temporary }),
    });
  };
  call.launch = await call.launchIn(root, { ports: await portsOf(context.workshop, context.place) });
  // Only what exists can be mounted read-only, and a link can be replaced, so those are looked at again afterwards.
  // The task tools run commands in other worktrees, and what they bring into this one is git's doing.
  const unguarded =
    verdict.confinement.writable && !call.tool.startsWith("task.")
      ? governing
          .map((path) => ({ path, was: entryAt(join(root, path)) }))
          .filter(({ was }) => !was || was.isSymbolicLink())
      : [];
  const outcome = await work().then(
    (value) => ({ value }),
    (error: unknown) => ({ error }),
  );
  const made = unguarded.filter(({ path, was }) => {
    const now = entryAt(join(root, path));
    return now && now.ctimeMs !== was?.ctimeMs;
  });
  for (const { path } of made)
    if (entryAt(join(root, path))) trash.put(newId("del"), { path, absolute: join(root, path) });
  if (made.length > 0) {
    throw new ToolError(
      "DENIED",
      `The sandbox lets no command create ${made.map(({ path }) => path).join(", ")}, which governs agents. It was moved to the trash.`,
      {
        next: "If it is wanted, fs.restore it, which asks the user.",
        data: "value" in outcome && isObject(outcome.value) ? outcome.value : null,
      },
    );
  }
  if ("error" in outcome) throw withSandboxAdvice(outcome.error, call, verdict);
  return outcome.value;
}
