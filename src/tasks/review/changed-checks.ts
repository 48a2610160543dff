// Which of a delivery's files say what the checks are.

import { posix, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { relativePath } from "../../base/files/paths.js";
import { isObject } from "../../base/formats/json.js";
import { readJsonc } from "../../base/formats/jsonc.js";
import { decodeAnyText } from "../../base/formats/small-text.js";
import { parseToml } from "../../base/formats/toml.js";
import type { Change } from "../../base/git/changes.js";
import { type Git, outputBytes } from "../../base/git/git.js";
import type { Check } from "../../base/settings/checks.js";
import { SETTINGS_FILES } from "../../base/settings/settings.js";
import { analyseScript } from "../../policy/commands/analyse.js";
import type { CommandPart } from "../../policy/commands/command.js";
import { expandScripts } from "../../policy/scripts/expand.js";
import { usesScripts } from "../verification/detect.js";

const RUNNER_FILES = /^(GNUmakefile|Makefile|\.?justfile|.+\.(mk|just))$/i;
/** The files with which common test runners choose what they run. */
const TEST_SETTINGS = [
  /^(jest|vitest|playwright|karma|ava|cypress)\.(conf|config|workspace)\.\w+$/,
  /^(\.mocharc\.\w+|conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.rspec|phpunit\.xml(\.dist)?)$/,
];
const INTERPRETER = /^(node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php|(ba|z|da|k)?sh|pwsh|source|\.|\$.*)$/;
const CONFIG_OPTION = /^(-c|-f|--config|--config-file)$/;

const valuesAt = (data: unknown, keys: string[]) => keys.map((key) => (isObject(data) ? data[key] : undefined));

/** What a file says about the checks, if it also holds other things, such as dependencies. */
function settingsIn(name: string): ((text: string, hasScripts: boolean) => unknown) | undefined {
  if (name === "package.json")
    return (text, hasScripts) =>
      valuesAt(readJsonc(name, text, [])?.data, ["jest", "mocha", "ava", ...(hasScripts ? ["scripts"] : [])]);
  if (name === "pyproject.toml") return (text) => valuesAt(parseToml(name, text, [])?.data.tool, ["pytest", "tox"]);
  if (name === "setup.cfg")
    return (text) =>
      text.split(/^\[/m).flatMap((section) => (/^(tool:pytest|tox:tox|testenv)\b/.test(section) ? section.trim() : []));
  // This one is a program, so its part for vitest cannot be read alone.
  if (/^vite\.config\.\w+$/.test(name)) return (text) => /\btest["']?\s*:/.test(text) && text;
  return undefined;
}

/** The words with which a program in a script names what it runs, or its settings. The others name the code that is checked. */
function definingWords({ words: [program = "", ...rest] }: CommandPart): string[] {
  const args = rest.flatMap((word) => (word.startsWith("--") ? word.split(/=(.*)/s, 2) : word));
  const after = (option: RegExp) => args.filter((_word, index) => option.test(args[index - 1] ?? ""));
  const modules = after(/^-m$/).map((name) => `${name.replaceAll(".", "/")}.py`);
  const runs = !INTERPRETER.test(posix.basename(program)) ? [] : modules.length > 0 ? modules : args;
  return [program, ...runs, ...after(CONFIG_OPTION)];
}

/** Follows a check into its scripts in the checkout at `root`. Returns the programs that it runs, and the paths that it names. */
function follow(command: string, root: string): { programs: string[]; paths: string[] } {
  const { parts } = analyseScript(command, new Map());
  const all = [...parts.map((part) => ({ part, cwd: root })), ...expandScripts(parts, root, root).inner];
  const wordsOf = ({ words, operands }: CommandPart) => [...words, ...operands.map(({ text }) => text)];
  const paths = all.flatMap(({ part, cwd }) =>
    [...definingWords(part), ...(parts.includes(part) ? wordsOf(part) : [])].flatMap((word) =>
      part.folders.map((folder) => relativePath(root, resolve(cwd, folder, word))),
    ),
  );
  // A check can also name a file outside any program's arguments, as in `RULES=ci.json lint`.
  const known = parts.flatMap(wordsOf);
  const others = command.split(/[\s"'=;&|()<>]+/).filter((word) => !known.includes(word));
  return { programs: all.map(({ part }) => part.words[0] ?? ""), paths: [...paths, ...others.map(posix.normalize)] };
}

/** The changed files that say what the checks run: the settings, scripts, a file that a check names, and a test runner's settings. */
export async function changedDefinitions(
  git: Git,
  commit: string,
  changes: Change[],
  checks: Check[],
): Promise<string[]> {
  // Scripts are read from disk. The main checkout may be on another branch than the target, so read the task's too.
  const listed = await git.output(["for-each-ref", "--format=%(worktreepath)", "--points-at", commit, "refs/heads"]);
  const roots = [git.root, ...listed.split("\n").filter(Boolean)];
  const followed = roots.flatMap((root) => checks.map(({ command }) => follow(command, root)));
  const named = new Set(followed.flatMap(({ paths }) => paths));
  // In `$ROOT/scripts/test.sh`, only the end is known.
  const ends = [...named].flatMap((path) => /\$.*?(\/[^$)}]+)$/.exec(path)?.[1] ?? []);
  const hasScripts = followed.some(({ programs }) => programs.some(usesScripts));
  const defines = (path: string) =>
    named.has(path) ||
    ends.some((end) => `/${path}`.endsWith(end)) ||
    SETTINGS_FILES.includes(path) ||
    TEST_SETTINGS.some((pattern) => pattern.test(posix.basename(path))) ||
    (hasScripts && RUNNER_FILES.test(posix.basename(path)));
  const textOf = async (blob: string | undefined) =>
    decodeAnyText((blob && (await outputBytes(git, ["cat-file", "blob", blob]))) || Buffer.of());
  async function differs(path: string, before: string | undefined, after: string | undefined): Promise<boolean> {
    const read = settingsIn(posix.basename(path));
    if (!read) return defines(path);
    return !isDeepStrictEqual(read(await textOf(before), hasScripts), read(await textOf(after), hasScripts));
  }
  const paths: string[] = [];
  for (const { path, from, blobs } of changes) {
    const [before, after] = blobs;
    const isChanged = from
      ? (await differs(from, before, undefined)) || (await differs(path, undefined, after))
      : await differs(path, before, after);
    if (isChanged) paths.push(path);
  }
  return paths;
}
