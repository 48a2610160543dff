import { userInfo } from "node:os";
import { basename, delimiter } from "node:path";
import { isatty } from "node:tty";
import { isObject, tryParseJson } from "../formats/json.js";
import { CHILD_MARK, inherit } from "./environment.js";
import { runProcess, showCommand } from "./process.js";

const TIMEOUT_MS = 5000;
/** Start-up files print greetings, so the answer stands between two of these. */
const DELIMITER = "<toolcrib-environment>";
/** They describe that one shell, or were set to run it. */
const SHELL_ONLY_VARIABLES =
  /^(_|PWD|OLDPWD|SHLVL|PS\d|PROMPT_COMMAND|LINES|COLUMNS|NODE_OPTIONS|BASH_FUNC_.*|TOOLCRIB_.*)$/;
const SYSTEM_FOLDER = /^(\/usr(\/local)?|\/snap)?\/(s?bin|games)\/?$/;

const foldersOf = (path = "") => [...new Set(path.split(delimiter).filter(Boolean))];

/** Whether PATH is as the system hands it to a program that no shell has started. */
export const hasBarePath = (): boolean => foldersOf(process.env.PATH).every((folder) => SYSTEM_FOLDER.test(folder));

/** `own` keeps its order. A folder that only `login` has goes before the folders that it precedes there. */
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
    // In a container the user may have no entry.
    return "/bin/sh";
  }
}

async function queryShell(argv: string[], cwd: string): Promise<Record<string, string> | undefined> {
  const print = showCommand([process.execPath, "-p", `"${DELIMITER}" + JSON.stringify(process.env) + "${DELIMITER}"`]);
  // Some start-up files stop early for a dumb terminal.
  const options = { cwd, env: { TOOLCRIB_LOGIN_SHELL: "1", TERM: "xterm" }, signal: AbortSignal.timeout(TIMEOUT_MS) };
  const result = await runProcess([...argv, "-c", print], options).catch(() => undefined);
  const found = tryParseJson(result?.stdout.text.split(DELIMITER)[1] ?? "");
  return isObject(found)
    ? Object.fromEntries(Object.entries(found).map(([name, value]) => [name, String(value)]))
    : undefined;
}

/** The environment of the person's login shell, started in `cwd`. Undefined where it gives no answer. */
export async function readLoginEnvironment(cwd: string): Promise<Record<string, string> | undefined> {
  const shell = loginShell();
  if (/^t?csh$/.test(basename(shell))) return queryShell([shell], cwd);
  // nvm and mise are set up by the files of an interactive shell. Some of those cannot do without a terminal.
  return (await queryShell([shell, "-l", "-i"], cwd)) ?? queryShell([shell, "-l"], cwd);
}

// What children inherit belongs to the operating system's process, so the shell is asked once for all its portals.
let adopted: { key: string; done: Promise<void> } | undefined;

/** Lets every later child find what the login shell finds. Variables that this process has keep their values. */
export function adoptLoginShell(folder: () => string): Promise<void> {
  const key = `${process.env.SHELL} ${process.env.HOME}`;
  const adopt = async () => {
    inherit(undefined);
    // A person's terminal is such a shell, and a portal's child has been given its findings.
    if (process.platform === "win32" || isatty(0) || process.env[CHILD_MARK]) return;
    const login = await readLoginEnvironment(folder());
    if (!login) return;
    const variables = Object.fromEntries(Object.entries(login).filter(([name]) => !SHELL_ONLY_VARIABLES.test(name)));
    inherit((own) => ({ ...variables, ...own, PATH: mergePaths(own.PATH, login.PATH) }));
  };
  if (adopted?.key !== key) adopted = { key, done: adopt() };
  return adopted.done;
}
