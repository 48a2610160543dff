import { join } from "node:path";
import type { GitSetup } from "../../../base/git/git.js";
import { packagePath } from "../../../base/package.js";
import { showCommand } from "../../../base/process/process.js";
import type { SandboxSpec } from "../spec.js";
import { CONFINED, scriptsFolder } from "./scripts.js";

export const SPEC_VARIABLE = "TOOLCRIB_SANDBOX";

/** A shell command that runs `command` in the sandbox. Git may add arguments to it. */
export const confineCommand = (command: string): string =>
  command.startsWith(CONFINED) ? command : `${CONFINED} run /bin/sh -c ${showCommand([command])}`;

/** Makes the `exec` lines of a rebase's list of steps run in the sandbox. */
export const confineTodoList = (text: string): string =>
  text.replace(
    /^[ \t\r\f\v]*(?:exec|x)[ \t]+([^\n]*)/gm,
    (_line, command: string) => `exec ${confineCommand(command.trim())}`,
  );

/**
 * Wraps the command of a filter or a driver. Git quotes the words that it puts in the place of `%f` and the like, so those
 * must stay outside the quoted script.
 */
function confineSetting(name: string, command: string): string {
  const placeholders: string[] = [];
  const script = command.replace(/%[A-Za-z]/g, (placeholder) => `"\${${placeholders.push(placeholder)}}"`);
  const takesArguments = /^diff\./.test(name);
  return [confineCommand(takesArguments ? `${script} "$@"` : script), "sh", ...placeholders].join(" ");
}

/** The variables that the scripts of `scriptsFolder` need. */
export const scriptVariables = (root: string): NodeJS.ProcessEnv => ({
  TOOLCRIB_NODE: process.execPath,
  TOOLCRIB_DIST: packagePath("dist"),
  TOOLCRIB_ROOT: root,
});

/** What makes a git that runs outside the sandbox start its hooks and filters inside. */
export function confinedGit(spec: SandboxSpec): GitSetup {
  const { git, checkout, confinement } = spec;
  const forHooks: SandboxSpec = {
    ...spec,
    confinement: { ...confinement, hidden: [] },
    background: undefined,
    git: git && { ...git, isHook: true },
  };
  return {
    config: [
      `core.hooksPath=${join(scriptsFolder(), "hooks")}`,
      ...(git?.commands ?? []).map(([name, command]) => `${name}=${confineSetting(name, command)}`),
    ],
    env: {
      ...scriptVariables(checkout.root),
      TOOLCRIB_HOOKS: git?.hooks ?? "",
      [SPEC_VARIABLE]: JSON.stringify(forHooks),
    },
  };
}
