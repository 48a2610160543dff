/** The name of an environment variable that is set for every process that a portal starts. */
export const CHILD_MARKER = "TOOLCRIB_CHILD";

/** Names the task in the environment of a host that runs unattended, and so in that of its hooks and its portal. */
export const RUN_VARIABLE = "TOOLCRIB_RUN";

/** That task's worktree. A hook's own folder follows the host's shell, which may be in another repository. */
export const RUN_ROOT = "TOOLCRIB_RUN_ROOT";

export const DATABASE_URL = "TOOLCRIB_DATABASE_URL";

/** These variables tell common programs not to open a pager, a prompt or an editor, because nobody is there. */
const UNATTENDED = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  GH_PAGER: "cat",
  MANPAGER: "cat",
  AWS_PAGER: "",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  EDITOR: "false",
  VISUAL: "false",
  GIT_TERMINAL_PROMPT: "0",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS_REQUIRE: "never",
  GH_PROMPT_DISABLED: "1",
  PIP_NO_INPUT: "1",
  DEBIAN_FRONTEND: "noninteractive",
  TERM: "dumb",
  NO_COLOR: "1",
};

/**
 * Variables that children do not inherit. Inside a git hook, the `GIT_` ones would point a child's git at the wrong
 * checkout. `FORCE_COLOR` would override `NO_COLOR`.
 */
const NOT_INHERITED = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "FORCE_COLOR"];

let complete: ((own: NodeJS.ProcessEnv) => NodeJS.ProcessEnv) | undefined;

/**
 * Sets the function that adds to this process's environment for its children. `process.env` itself is not changed,
 * because it may belong to a program that uses toolcrib as a library.
 */
export function inherit(completion: typeof complete): void {
  complete = completion;
}

export const inheritedEnvironment = (): NodeJS.ProcessEnv => complete?.(process.env) ?? process.env;

/** Builds the environment for a child process that runs unattended, with `extra` added. */
export function childEnvironment(extra: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const inherited = { ...inheritedEnvironment() };
  for (const name of NOT_INHERITED) delete inherited[name];
  // Hide the database's address from children, because anyone who can write to the store can approve a call.
  delete inherited[DATABASE_URL];
  return { ...inherited, ...UNATTENDED, ...extra, [CHILD_MARKER]: "1" };
}
