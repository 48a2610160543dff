import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve } from "node:path";
import picomatch from "picomatch";
import { entryAt, isWithin, namesIn, realLocation, relativePath } from "../base/files/paths.js";
import { endOfPath, pathOf, ripgrep } from "../base/files/reading/ripgrep.js";
import { expandHome } from "../base/process/which.js";
import type { CommandPart, Operand } from "./commands/command.js";
import { isForSource } from "./commands/grep.js";
import { secretFilesAmong } from "./secrets/ignored-secrets.js";
import { isSecretFile, mayBeSecretFile, SECRET_GLOBS, SECRET_IF_IGNORED_GLOBS } from "./secrets/secret-files.js";

const MAX_MATCHES = 5000;

/** Expands `~`, braces and globs in an operand, from `folder`. The result may have more paths than a shell's would. */
function expand({ text, glob }: Operand, folder: string): string[] {
  const path = expandHome(text);
  if (!glob) return [resolve(folder, path)];
  const [, before = "", choices, after = ""] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/.exec(path) ?? [];
  if (choices !== undefined)
    return choices
      .split(",")
      .slice(0, 50)
      .flatMap((choice) => expand({ text: before + choice + after, glob: !/(\{.*){6}/.test(path) }, folder));
  let found = [isAbsolute(path) ? "/" : folder];
  for (const step of path.split("/")) {
    if (/[*?[]/.test(step)) {
      const matches = picomatch(step.replace(/\*+/g, "*"), { dot: step.startsWith(".") });
      const matchingNames = (at: string) => namesIn(at).filter((name) => matches(name) || name === step);
      found = found.flatMap((at) => matchingNames(at).map((name) => join(at, name))).slice(0, MAX_MATCHES);
    } else found = found.map((at) => join(at, step));
  }
  return found;
}

/** The absolute paths that `operands` of `part` may name, both as written and with links resolved. */
export function pathsOf(part: CommandPart, operands: Operand[], cwd: string): string[] {
  const folders = part.folders.map((folder) => resolve(cwd, expandHome(folder)));
  const written = folders.flatMap((folder) => operands.flatMap((operand) => expand(operand, folder)));
  const real = (path: string) => {
    try {
      return realLocation(path);
    } catch {
      // Any word of a command may be an operand, and most words are not valid paths.
      return path;
    }
  };
  return [...new Set([...written, ...written.map(real)])];
}

async function secretsUnder(folder: string, { searches }: CommandPart, signal: AbortSignal): Promise<string[]> {
  const found: string[] = [];
  const wanted = [...SECRET_GLOBS, ...SECRET_IF_IGNORED_GLOBS].flatMap((glob) => ["--type-add", `secret:${glob}`]);
  // Skip installed packages: the keys in them are test fixtures, not secrets.
  const args = ["--files", ...wanted, "--type=secret", "--glob=!{node_modules,.venv,site-packages}"];
  await ripgrep(
    { root: folder, within: { absolute: folder, path: "." }, ignored: searches === "everything", signal },
    args,
    endOfPath,
    (record) => {
      const path = pathOf(record);
      // A `--type` lists hidden files too.
      const isSkipped =
        searches === "source" ? !isForSource({ text: path }) : searches === "visible" && /(^|\/)\.[^./]/.test(path);
      if (!isSkipped && (isSecretFile(path) || mayBeSecretFile(path))) found.push(join(folder, path));
      return found.length < MAX_MATCHES;
    },
  );
  return found;
}

/** The secret files that a command may read. All paths are absolute. */
export interface SecretsRead {
  /** Secret files that the command names directly. */
  named: string[];
  /** Secret files under the checkout's folders that the command searches, as with `grep -r`. */
  searched: string[];
  /** Folders outside the checkout that the command searches. They are not scanned, so they may hold anything. */
  outsideFolders: string[];
  /** Other files in the home folder whose content the command shows. Programs keep their logins there under any name. */
  inHome: string[];
}

export const fromRoot = (root: string, path: string): string => (isWithin(root, path) ? relative(root, path) : path);

export async function secretsReadBy(
  parts: CommandPart[],
  cwd: string,
  root: string,
  signal: AbortSignal,
  visible: () => string[],
): Promise<SecretsRead> {
  const onlySecret = async (paths: string[]) =>
    (
      await secretFilesAmong(
        root,
        paths.map((path) => fromRoot(root, path)),
        signal,
      )
    ).map((path) => resolve(root, path));
  const secrets: SecretsRead = { named: [], searched: [], outsideFolders: [], inHome: [] };
  for (const part of parts) {
    const paths = pathsOf(part, part.operands, cwd);
    // Every word of an unknown program counts as an operand, so require that the file exists. A known read counts even
    // without the file, because git can show it from history.
    secrets.named.push(...(await onlySecret(paths)).filter((path) => part.effect === "read" || existsSync(path)));
    const isPrivate = (path: string) =>
      isWithin(homedir(), path) &&
      !isWithin(root, path) &&
      entryAt(path)?.isDirectory() === false &&
      !visible().some((folder) => isWithin(folder, path));
    if (part.effect === "read")
      secrets.inHome.push(...paths.filter((path) => !secrets.named.includes(path) && isPrivate(path)).slice(0, 10));
    if (!part.searches) continue;
    for (const folder of paths.filter((path) => existsSync(path) && statSync(path).isDirectory())) {
      if (isWithin(root, folder))
        secrets.searched.push(...(await onlySecret(await secretsUnder(folder, part, signal))));
      else secrets.outsideFolders.push(folder);
    }
  }
  return secrets;
}

/** Programs that destroy or move everything in a folder that they are given. */
const ACTS_ON_FOLDERS = /^(rm|mv|find|rsync|shred|trash|rimraf)$/;

/**
 * The existing files in the checkout that a command may change by name, relative to its root. A folder counts only for
 * a program such as `rm`, because `.` and `src` are in most other commands too.
 */
export function pathsNamedBy(parts: CommandPart[], cwd: string, root: string): string[] {
  const named = parts.flatMap((part) => {
    const cleans = part.spellings.some(([program, verb]) => program === "git" && verb === "clean");
    const takesFolders =
      cleans || [part.words, ...part.spellings].some(([program = ""]) => ACTS_ON_FOLDERS.test(program));
    const cleansAll = cleans && part.words.slice(part.words.indexOf("clean") + 1).every((word) => word.startsWith("-"));
    const operands = [
      ...(cleansAll ? [{ text: ".", glob: false }] : []),
      ...part.writes,
      ...(part.effect === "read" ? [] : part.operands),
    ];
    // An option can name a file too, as in `--output=a.txt` or `of=a.txt`.
    const values = operands.flatMap(({ text }) => /^[\w-]+=(.+)/.exec(text)?.slice(1) ?? []);
    return pathsOf(part, [...operands, ...values.map((text) => ({ text, glob: false }))], cwd).filter(
      (path) => isWithin(root, path) && existsSync(path) && (takesFolders || !statSync(path).isDirectory()),
    );
  });
  const paths = named.map((path) => relativePath(root, path));
  return [...new Set(paths)].filter((path) => !path.split("/").includes(".git"));
}
