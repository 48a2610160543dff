import { existsSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { entryAt } from "../../base/files/paths.js";
import { isObject } from "../../base/formats/json.js";
import { readJsonc } from "../../base/formats/jsonc.js";
import { readTypedFile } from "../../base/formats/typed-file.js";
import { clip } from "../../base/text.js";
import { ARGUMENTS_INPUT, type ToolEntry } from "../../catalog/entry.js";
import { parseJustfile } from "../../catalog/project-scripts/justfile.js";
import { parseMakefile } from "../../catalog/project-scripts/makefile.js";
import type { RunnerFile, Target } from "../../catalog/project-scripts/target.js";
import { maskBroadly } from "../../policy/secrets/secrets.js";
import { type Reading, stampsOf } from "../readings.js";

const TIMEOUT_SECONDS = 900;
const MOST_INCLUDES = 50;
const LOCK_FILES = {
  "pnpm-lock.yaml": "pnpm",
  "pnpm-workspace.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "package-lock.json": "npm",
};
/** In the order in which each program looks for them. */
const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
const JUSTFILES = ["justfile", "Justfile", "JUSTFILE", ".justfile"];

interface Runnable extends Target {
  runner: string;
  file: string;
  /** Such as "package.json script". */
  kind: string;
  run: string[];
}

export const hasLockFile = (folder: string): boolean =>
  Object.keys(LOCK_FILES).some((file) => existsSync(join(folder, file)));

/** The package manager that the project at `root` pins, or whose lock file it has. */
export function packageManager(root: string): string {
  const { packageManager: pinned, devEngines } =
    readJsonc("", readTypedFile(root, "package.json", []) ?? "", [])?.data ?? {};
  const wanted = isObject(devEngines) ? [devEngines.packageManager].flat()[0] : undefined;
  const named = /^(npm|pnpm|yarn|bun)(@|$)/.exec(String(pinned ?? (isObject(wanted) && wanted.name)))?.[1];
  return named ?? Object.entries(LOCK_FILES).find(([file]) => existsSync(join(root, file)))?.[1] ?? "npm";
}

function packageScripts(root: string, { problems }: Reading, runner: string): Runnable[] {
  const file = "package.json";
  const text = readTypedFile(root, file, problems);
  const manifest = text === undefined ? undefined : readJsonc(file, text, problems);
  const scripts = manifest?.data.scripts;
  if (!manifest || !isObject(scripts)) return [];
  return Object.entries(scripts).flatMap(([name, command]) => {
    // `pretest` runs with `test`, and people write comments as keys such as "//".
    const hooked = name === "preview" ? undefined : /^(?:pre|post)(.+)/.exec(name)?.[1];
    const isHook = hooked !== undefined && Object.hasOwn(scripts, hooked);
    if (typeof command !== "string" || !command.trim() || isHook || !/^[\w@]\S*$/.test(name)) return [];
    const run = [runner, "run", name, ...(runner === "npm" ? ["--"] : [])];
    return [
      {
        name,
        about: command,
        line: manifest.lineOf(["scripts", name]),
        runner,
        file,
        kind: "package.json script",
        run,
      },
    ];
  });
}

/** The files that an include such as `mk/*.mk` names. */
function matching(root: string, pattern: string, reading: Reading): string[] {
  const folder = posix.dirname(pattern);
  const ending = /^\*([\w.]+)$/.exec(posix.basename(pattern))?.[1];
  if (!ending) return [pattern];
  Object.assign(reading.stamps, stampsOf(root, [folder]));
  if (!entryAt(join(root, folder))?.isDirectory()) return [];
  return readdirSync(join(root, folder))
    .filter((name) => name.endsWith(ending))
    .sort()
    .map((name) => posix.join(folder, name));
}

function runnerTargets(
  root: string,
  reading: Reading,
  runner: "make" | "just",
  names: string[],
  parse: (text: string) => RunnerFile,
): Runnable[] {
  const present = readdirSync(root);
  const files = new Set(names.filter((name) => present.includes(name)).slice(0, 1));
  const found = new Map<string, Runnable>();
  for (const file of files) {
    Object.assign(reading.stamps, stampsOf(root, [file]));
    const { targets, includes } = parse(readTypedFile(root, file, reading.problems, { confined: true }) ?? "");
    const kind = runner === "make" ? "Makefile target" : "justfile recipe";
    for (const target of targets)
      if (!found.has(target.name))
        found.set(target.name, { ...target, runner, file, kind, run: [runner, target.name] });
    for (const include of includes
      .map((name) => posix.join(runner === "make" ? "." : posix.dirname(file), name))
      .flatMap((pattern) => matching(root, pattern, reading))) {
      // An included .env or generated file is this machine's, and has no targets to offer.
      if (files.size < MOST_INCLUDES && /^(?!\.\.).*(\.mk|\.just|[Mm]akefile[^/]*|justfile)$/.test(include))
        files.add(include);
    }
  }
  return [...found.values()];
}

/** The scripts, targets and recipes at the root, as `run.NAME`. Where names clash, the later is `run.make.NAME` or `run.just.NAME`. */
export function readProjectTools(root: string, packageRunner = packageManager(root)): Reading {
  const reading: Reading = {
    tools: [],
    problems: [],
    stamps: stampsOf(root, ["package.json", ...Object.keys(LOCK_FILES), ...MAKEFILES, ...JUSTFILES]),
  };
  const runnables = [
    ...packageScripts(root, reading, packageRunner),
    ...runnerTargets(root, reading, "make", MAKEFILES, parseMakefile),
    ...runnerTargets(root, reading, "just", JUSTFILES, parseJustfile),
  ];
  const taken = new Set<string>();
  for (const { name, about, runner, file, line, kind, run } of runnables) {
    const entry: ToolEntry = {
      name: taken.has(name) ? `run.${runner}.${name}` : `run.${name}`,
      category: "run",
      description: `Run the ${kind} ${name}${about ? `: ${clip(maskBroadly(about, "", []), 200)}` : "."}`,
      inputSchema: ARGUMENTS_INPUT,
      effect: "write",
      binding: { kind: "project", file, run },
      timeout: TIMEOUT_SECONDS,
      needs: { command: [runner] },
    };
    taken.add(name);
    reading.tools.push({ entry, file, line });
  }
  return reading;
}
