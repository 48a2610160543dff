// The questions that a person is asked when a call wants more than the sandbox gives.

import { sha256 } from "../base/hash.js";
import { isSocketPath } from "../base/network/hosts.js";
import { clip } from "../base/text.js";
import type { Action, Situation } from "./action.js";
import { DOWNLOAD_FROM, REACH } from "./grants.js";
import { askAbout, type Ruling, refuse } from "./ruling.js";
import { type SandboxState, sandboxIsOff } from "./sandbox/state.js";

/** Refuses a call that needs a sandbox where there is none, or that wants to leave one which is required. */
export function refusalFor(
  { tool }: Action,
  { settings }: Situation,
  state: SandboxState,
  wanted: boolean | undefined,
): Ruling | undefined {
  const isRequired = settings.sandbox.mode === "required";
  if ((isRequired || wanted) && !state.on) return refuse(tool, sandboxIsOff(state));
  if (!isRequired || wanted !== false) return undefined;
  const message = 'Nothing runs outside the sandbox here: [sandbox] mode is "required".';
  return refuse(tool, {
    code: "DENIED",
    message,
    next: "Find a way that works inside it, or ask the user to run this.",
  });
}

/**
 * Asks about each host that the call names and the settings do not. If it only installs packages, the host is where a registry
 * keeps its files, which is the same in every repository.
 */
export function askAboutHosts({ requested, task }: Action, { settings }: Situation, onlyInstalls: boolean): Ruling[] {
  const allowed = settings.sandbox.network === false ? [] : settings.sandbox.hosts;
  const hosts = settings.sandbox.network ? requested.hosts.filter(isSocketPath) : requested.hosts;
  return hosts
    .filter((host) => !allowed.includes(host))
    .map((host): Ruling => {
      const question = `May ${task ? "this task" : "this checkout"} reach ${host}?`;
      const ruling = { ...askAbout(`reaching ${host}`, "the sandbox blocks it", `${REACH}${host}`), title: question };
      if (isSocketPath(host))
        return {
          ...ruling,
          question: `${question} Whoever can use such a socket can often do all that its server can. With Docker's, that is everything on this machine.`,
        };
      if (!onlyInstalls || host.startsWith("*")) return { ...ruling, question };
      const download = `${question} A yes lets package managers download from it in all your repositories.`;
      return { ...ruling, key: `${DOWNLOAD_FROM}${host}`, question: download, lasts: "everywhere" };
    });
}

/**
 * Asks before `what` runs outside the sandbox. If that runs the checkout's code, `files` identifies the files as they are, so
 * that neither a yes nor a grant covers code which is written later.
 */
export function askAboutLeaving(what: string, files?: string): Ruling {
  const version = files ? `, with the files as they were (${sha256(files).slice(0, 24)})` : "";
  const ruling = askAbout(
    "running outside the sandbox",
    "nothing confines it there",
    `run outside the sandbox ${what}${version}`,
  );
  const title = `Run ${clip(what, 200)} outside the sandbox?`;
  return { ...ruling, title, question: `${title} Nothing confines it there.` };
}

/** Asks once about a step that the settings declare with `sandbox = false`. `scripts` is the text of the scripts that it runs. */
export function askAboutStep(command: string, scripts: string): Ruling {
  const key = `run the step ${command} outside the sandbox, with its scripts as they were (${sha256(scripts).slice(0, 24)})`;
  const question = `The settings say that ${clip(command, 200)} cannot work in the sandbox. May it run outside from now on? You are asked again if its scripts change.`;
  return {
    ...askAbout(`running ${clip(command, 200)} outside the sandbox`, "nothing confines it there", key),
    title: `Run ${clip(command, 200)} outside the sandbox from now on?`,
    question,
    lasts: "here",
  };
}
