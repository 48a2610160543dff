/** Set for every process that a portal starts. */
export const CHILD_MARK = "TOOLCRIB_CHILD";

export const DATABASE_URL = "TOOLCRIB_DATABASE_URL";

/** Tells common programs that nobody is there to page, answer or edit. */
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

/** Set inside a git hook, these would point a child's git at another checkout; the last would undo `NO_COLOR`. */
const NOT_INHERITED = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "FORCE_COLOR"];

let complete: ((own: NodeJS.ProcessEnv) => NodeJS.ProcessEnv) | undefined;

/** Sets how this process's environment is completed for its children. `process.env` may be a library user's, and stays. */
export function inherit(completion: typeof complete): void {
  complete = completion;
}

export const inheritedEnvironment = (): NodeJS.ProcessEnv => complete?.(process.env) ?? process.env;

export function childEnvironment(extra: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const inherited = { ...inheritedEnvironment() };
  for (const name of NOT_INHERITED) delete inherited[name];
  // Whoever can write to the store can approve a call.
  delete inherited[DATABASE_URL];
  return { ...inherited, ...UNATTENDED, ...extra, [CHILD_MARK]: "1" };
}
