import { homedir } from "node:os";

/** What programs print when the sandbox is in their way, each with what the caller should know. */
const SIGNS: [RegExp, string][] = [
  [/cannot lock ref 'refs\/heads\//, "A task has a branch of its own, so commit there and make no other."],
  [
    /(\.git\b.*Read-only file system|toolcrib: in the sandbox, git)/,
    "Git can change only a task's own branch, index and stash. Outside a task, use git.commit or task.start.",
  ],
  [/go install .*read-only file system/, "It installs no programs, but go run PACKAGE@VERSION works there."],
  [
    /Read-only file system|EROFS|Device or resource busy|EBUSY/i,
    "It allows no writes outside the checkout and /tmp, or to agents' settings.",
  ],
  [
    /EAI_AGAIN|ENOTFOUND|name resolution|[Cc]ould not resolve|Network is unreachable|ENETUNREACH|UnknownHost/,
    "It reaches other hosts only through the proxy in HTTPS_PROXY, which this program does not use.",
  ],
  [/ECONNREFUSED|Connection refused/i, "Of this machine's servers it reaches only the task's own."],
];

/** Words of a program that lacks a login, a variable or a file of settings. */
const LACKS_SOMETHING =
  /credential|token|secret|password|api[ _-]?key|\bauth|unauthori[sz]ed|log(ged)?[ -]?in\b|not set|unbound variable|environment variable|permission denied|not permitted|~\//i;

/** Why the sandbox seems to have stopped a command that printed `output`, if it does. */
export const causeIn = (output: string): string | undefined => SIGNS.find(([sign]) => sign.test(output))?.[1];

/** Whether a failure may come of what the sandbox hides. An ordinary failing test shows no such sign. */
export const mayLackHidden = (output: string, root: string): boolean => {
  const rest = output.replaceAll(root, "");
  return LACKS_SOMETHING.test(rest) || rest.includes(homedir());
};
