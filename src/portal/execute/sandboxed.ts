import { join } from "node:path";
import { ToolError } from "../../base/errors.js";
import { entryAt } from "../../base/files/paths.js";
import { isObject } from "../../base/formats/json.js";
import { locateRepository } from "../../base/git/repository.js";
import { newId } from "../../base/hash.js";
import { isListening } from "../../base/network/loopback.js";
import type { SandboxLaunch } from "../../base/process/process.js";
import type { Action } from "../../policy/action.js";
import type { Confinement } from "../../policy/sandbox/bubblewrap.js";
import type { TaskServices } from "../../tasks/services.js";
import { portsOf } from "../../tasks/worktree/workplace.js";
import type { CheckoutContext } from "../../tools/tool-context.js";
import type { Output } from "../in-flight.js";
import type { Services } from "../services/services.js";

/** What programs print when the sandbox blocks a write or a network connection. */
const SANDBOX_ERRORS =
  /Read-only file system|EROFS|Device or resource busy|EBUSY|Network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|ECONNREFUSED|Connection refused|name resolution|[Cc]ould not resolve|(Failed to|Couldn't|Cannot) connect|dial (tcp|udp|unix)/i;

/** How a call starts sandboxed processes: `launch` in its own checkout, `launchIn` in any. Undefined is no sandbox. */
export interface SandboxAccess extends Pick<TaskServices, "launchIn"> {
  launch: SandboxLaunch | undefined;
}

export const NO_SANDBOX: SandboxAccess = { launch: undefined, launchIn: async () => undefined };

/** Adds a hint to a failed command's error that the sandbox may be the cause. Other errors are returned unchanged. */
function withSandboxAdvice(error: unknown, stderr: string, mayLeave: boolean): unknown {
  if (!(error instanceof ToolError) || error.code !== "COMMAND_FAILED") return error;
  const output = `${stderr.slice(-20_000)}${isObject(error.data) ? String(error.data.text).slice(-20_000) : ""}`;

  const remedy = mayLeave
    ? "repeat the call with sandbox: false in its input, which asks the user"
    : "ask the user to run it, or to widen [sandbox]";
  const { code, data } = error;
  if (!SANDBOX_ERRORS.test(output)) {
    const next = `${error.next} It ran in the sandbox; if that was the cause, ${remedy}.`;
    return new ToolError(code, error.message, { data, next });
  }
  const message = `${error.message} The sandbox seems to have stopped it: it allows no network beyond the task's ports, and no writes outside the checkout, to git's folder or to agents' settings.`;
  const next = /\.git\b/.test(output) ? `Use git.commit to commit. Otherwise ${remedy}.` : `If it must, ${remedy}.`;
  return new ToolError(code, message, { data, next });
}

/** Runs `work` with its processes in the sandbox. */
export async function runSandboxed<T>(
  services: Services,
  context: CheckoutContext,
  { action, confinement, output }: { action: Action; confinement: Confinement; output: Output },
  work: (sandbox: SandboxAccess) => Promise<T>,
): Promise<T> {
  const { root, checkout, settings, trash } = context;
  const governing = await services.governing(root);
  const { sandbox } = services;
  const launchIn: SandboxAccess["launchIn"] = async (other, { ports = [], temporary } = {}) => {
    const own =
      other === root
        ? checkout
        : { ...checkout, root: other, gitDirs: Object.values(locateRepository(other).git ?? {}) };
    // Forwarding ports into the sandbox starts a relay for each command, so skip it until a server is listening.
    const inUse = temporary !== undefined || (await Promise.all(ports.map(isListening))).includes(true);
    return sandbox.launcher(confinement, settings, {
      checkout: own,
      governing,
      ports: inUse ? ports : [],
      ...(temporary && { temporary }),
    });
  };
  const launch = await launchIn(root, { ports: await portsOf(context.taskServices, context.workplace) });

  // The sandbox mounts governing files read-only, but it cannot mount a missing file, and a link can be replaced.
  // So note the state of those paths, and move to the trash whatever the command creates there.
  const unguarded = (confinement.writable && !action.traits.checksOutFiles ? governing : [])
    .map((path) => ({ path, before: entryAt(join(root, path)) }))
    .filter(({ before }) => !before || before.isSymbolicLink());
  const outcome = await work({ launch, launchIn }).then(
    (value) => ({ value }),
    (error: unknown) => ({ error }),
  );
  const created = unguarded.filter(({ path, before }) => {
    const now = entryAt(join(root, path));
    return now && now.ctimeMs !== before?.ctimeMs;
  });
  for (const { path } of created)
    if (entryAt(join(root, path))) trash.put(newId("del"), { path, absolute: join(root, path) });
  if (created.length > 0) {
    throw new ToolError(
      "DENIED",
      `The sandbox lets no command create ${created.map(({ path }) => path).join(", ")}, which governs agents. It was moved to the trash.`,
      {
        next: "If it is wanted, fs.restore it, which asks the user.",
        data: "value" in outcome && isObject(outcome.value) ? outcome.value : null,
      },
    );
  }
  const mayLeave = action.footprint.command !== undefined && settings.sandbox.mode !== "required";
  if ("error" in outcome) throw withSandboxAdvice(outcome.error, output.stderr, mayLeave);
  return outcome.value;
}
