import { userInfo } from "node:os";
import { basename, delimiter } from "node:path";
import { isatty } from "node:tty";
import { isObject, tryParseJson } from "../formats/json.js";
import { CHILD_MARKER, inherit } from "./environment.js";
import { runProcess, showCommand } from "./process.js";

const TIMEOUT_MS = 5000;
/** A shell's start-up files may print greetings, so the environment is printed between two of these delimiters. */
const DELIMITER = "<toolcrib-environment>";
/** Variables that are not copied from the login shell, because they describe that shell or were set only to run it. */
const SHELL_ONLY_VARIABLES =
  /^(_|PWD|OLDPWD|SHLVL|PS\d|PROMPT_COMMAND|LINES|COLUMNS|NODE_OPTIONS|BASH_FUNC_.*|TOOLCRIB_.*)$/;
const SYSTEM_FOLDER = /^(\/usr(\/local)?|\/snap)?\/(s?bin|games)\/?$/;

const foldersOf = (path = "") => [...new Set(path.split(delimiter).filter(Boolean))];

/** Whether PATH has only system folders, as it does for a program that was not started from a shell. */
export const hasBarePath = (): boolean => foldersOf(process.env.PATH).every((folder) => SYSTEM_FOLDER.test(folder));

/**
 * Merges two PATH values. The folders of `own` keep their order. A folder that only `login` has is inserted before the
 * folders that follow it in `login`.
 */
export function mergePaths(own: string | undefined, login: string | undefined): string {
  const merged = foldersOf(own);
  const wanted = foldersOf(login);
  wanted.forEach((folder, index) => {
    if (merged.includes(folder)) return;
    const later = wanted.slice(index + 1);
    const place = merged.findIndex((candidate) => later.includes(candidate));
    merged.splice(place === -1 ? merged.length : place, 0, folder);
  });
  return merged.join(delimiter);
}

function loginShell(): string {
  try {
    return process.env.SHELL || userInfo().shell || "/bin/sh";
  } catch {
    // In a container the user may have no entry in /etc/passwd, and `userInfo` then throws.
    return "/bin/sh";
  }
}

async function queryShell(argv: string[], cwd: string): Promise<Record<string, string> | undefined> {
  const print = showCommand([process.execPath, "-p", `"${DELIMITER}" + JSON.stringify(process.env) + "${DELIMITER}"`]);
  // Some start-up files exit early if TERM is "dumb", so claim a real terminal.
  const options = { cwd, env: { TOOLCRIB_LOGIN_SHELL: "1", TERM: "xterm" }, signal: AbortSignal.timeout(TIMEOUT_MS) };
  const result = await runProcess([...argv, "-c", print], options).catch(() => undefined);
  const found = tryParseJson(result?.stdout.text.split(DELIMITER)[1] ?? "");
  return isObject(found)
    ? Object.fromEntries(Object.entries(found).map(([name, value]) => [name, String(value)]))
    : undefined;
}

/** Starts the user's login shell in `cwd` and returns its environment, or undefined if the shell gives no answer. */
export async function readLoginEnvironment(cwd: string): Promise<Record<string, string> | undefined> {
  const shell = loginShell();
  if (/^t?csh$/.test(basename(shell))) return queryShell([shell], cwd);
  // Try an interactive shell first, because nvm and mise are set up there. Its start-up files may fail without a
  // terminal.
  return (await queryShell([shell, "-l", "-i"], cwd)) ?? queryShell([shell, "-l"], cwd);
}

// The environment for children is process-wide, so all portals in this process share one query of the shell.
let adopted: { key: string; done: Promise<void> } | undefined;

/**
 * Gives later child processes the login shell's PATH and variables. Variables that this process has keep their values.
 */
export function adoptLoginShell(folder: () => string): Promise<void> {
  const key = `${process.env.SHELL} ${process.env.HOME}`;
  const adopt = async () => {
    inherit(undefined);
    // In a terminal, the environment already comes from a login shell. A portal's child has already inherited it too.
    if (process.platform === "win32" || isatty(0) || process.env[CHILD_MARKER]) return;
    const login = await readLoginEnvironment(folder());
    if (!login) return;
    const variables = Object.fromEntries(Object.entries(login).filter(([name]) => !SHELL_ONLY_VARIABLES.test(name)));
    inherit((own) => ({ ...variables, ...own, PATH: mergePaths(own.PATH, login.PATH) }));
  };
  if (adopted?.key !== key) adopted = { key, done: adopt() };
  return adopted.done;
}
