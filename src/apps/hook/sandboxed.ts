// In a run, or with `[sandbox] mode = "required"`, a host's command is rewritten to `toolcrib sandboxed FILE`. The file says what to run, and how.

import { mkdirSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../base/errors.js";
import { Capture } from "../../base/process/capture.js";
import { inShell, runProcess, showCommand } from "../../base/process/process.js";
import { sandboxedCommand } from "../../hosts/sandboxed-command.js";
import type { Action } from "../../policy/action.js";
import type { Verdict } from "../../policy/decide.js";
import { deniedHosts } from "../../policy/denial.js";
import { launchOutside } from "../../policy/sandbox/git/outside.js";
import type { BrokerSpec } from "../../policy/sandbox/git/protocol.js";
import { launchFrom } from "../../policy/sandbox/launch.js";
import { blockedIn } from "../../policy/sandbox/records.js";
import type { Sandbox } from "../../policy/sandbox/sandbox.js";
import { causeIn } from "../../policy/sandbox/signs.js";
import type { SandboxSpec } from "../../policy/sandbox/spec.js";
import { environmentOf, portsOf, processesFolderOf } from "../../tasks/worktree/workplace.js";
import { inPortal } from "./approval.js";
import type { HookEvent } from "./event.js";

const MAX_EVIDENCE_BYTES = 40_000;

interface Job {
  command: string;
  /** Absent if the command may run with no sandbox at all. */
  spec: SandboxSpec | undefined;
  /** Set if it may run outside, so that the sandbox is only for git's hooks. */
  outside: BrokerSpec | undefined;
  env: NodeJS.ProcessEnv;
  /** Whether the settings let no call leave the sandbox. */
  isRequired: boolean;
}

/** Returns a command that runs the action's own in the sandbox. */
export function rewriteForSandbox(
  event: HookEvent,
  sandbox: Sandbox,
  action: Action,
  { confinement, confinesOnlyHooks, usesStash }: Verdict,
  id: string,
): Promise<string> {
  const { session } = event;
  return inPortal(event, async (portal) => {
    const task = action.task ? await portal.store.tasks.get(action.task) : undefined;
    const { taskServices } = await portal.context(task);
    const workplace = task ?? { path: action.checkout.root };
    const temporary = join(session.folder, "tmp");
    mkdirSync(temporary, { recursive: true });
    const place = {
      root: workplace.path,
      workplace: task && { id: task.id, branch: task.branch },
      task: task?.id,
      temporary,
      ports: await portsOf(taskServices, workplace),
      processes: processesFolderOf(taskServices, workplace),
      deniedHosts: () => deniedHosts(portal.store, workplace.path),
    };
    const spec = confinement && (await sandbox.specFor(confinement, place));
    const isInside = confinement && !confinesOnlyHooks;
    if (isInside && !spec) throw new Error("This must run in the sandbox, which is off.");
    const name = `sandbox-${id}`;
    const command = String(action.footprint.command?.line);
    session.write(name, {
      command,
      spec: spec && { ...spec, report: join(session.folder, `blocked-${id}`) },
      outside: isInside
        ? undefined
        : { checkout: action.checkout, git: usesStash ? await sandbox.gitAccess(place) : undefined },
      env: await environmentOf(taskServices, workplace),
      isRequired: taskServices.settings.sandbox.mode === "required",
    });
    const start = `${sandboxedCommand(event.hooks)} ${showCommand([encodeURIComponent(join(session.folder, name))])}`;
    if (event.runTask && event.hooks.inRun?.allowsOnlySandboxed) return start;
    // The shell never gets to the last line. It is there for the host's own rules, which must still see what will run.
    return `${start}; exit\n${command}`;
  });
}

/** Runs a rewritten command, and returns its exit code. */
export async function runSandboxed(encoded: string): Promise<number> {
  try {
    const file = decodeURIComponent(encoded);
    const { command, spec, outside, env, isRequired }: Job = JSON.parse(readFileSync(file, "utf8"));
    const stop = new AbortController();
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort());
    const cwd = process.cwd();
    const output = new Capture(MAX_EVIDENCE_BYTES);
    const { exitCode } = await runProcess(inShell(command, cwd), {
      cwd,
      env,
      runsScripts: true,
      launch: outside ? launchOutside(outside, spec) : spec && launchFrom(spec),
      signal: stop.signal,
      consume: (chunk) => process.stdout.write(chunk),
      consumeErrors: (chunk) => process.stderr.write(chunk),
      watch: (chunk) => output.add(chunk),
    });
    const blocked = blockedIn(spec?.report ?? "");
    if (blocked.length > 0)
      console.error(
        `toolcrib: the sandbox blocked ${blocked.join(", ")}. To ask the user for that, use toolcrib's shell.run with hosts.`,
      );
    const cause = exitCode !== 0 && !outside && blocked.length === 0 && causeIn(output.result().text);
    if (cause)
      console.error(
        `toolcrib: the sandbox seems to have stopped this. ${cause} If it must run, ask the user${isRequired ? "" : ", or use toolcrib's shell.run with sandbox: false"}.`,
      );
    // A host's own sandbox may forbid this. The files then go when the session is forgotten.
    await Promise.allSettled([file, spec?.report ?? file].map((path) => rm(path, { force: true })));
    return exitCode;
  } catch (error) {
    console.error(`toolcrib: the command could not be run in the sandbox, which is required here: ${messageOf(error)}`);
    return 126;
  }
}
