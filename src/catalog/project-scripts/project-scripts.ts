import { existsSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { entryAt } from "../../base/files/paths.js";
import { isObject } from "../../base/formats/json.js";
import { readJsonc } from "../../base/formats/jsonc.js";
import { fingerprintsOf, type Problem, readSmallText } from "../../base/formats/small-text.js";
import { parseJustfile } from "./justfile.js";
import { parseMakefile } from "./makefile.js";
import type { Target } from "./target.js";

const MAX_INCLUDES = 50;
const LOCK_FILES = {
  "pnpm-lock.yaml": "pnpm",
  "pnpm-workspace.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "package-lock.json": "npm",
};
/** Each task runner's `names` are its file names, in the order in which it looks for them. */
const TASK_RUNNERS = {
  make: { names: ["GNUmakefile", "makefile", "Makefile"], kind: "Makefile target", parse: parseMakefile },
  just: { names: ["justfile", "Justfile", "JUSTFILE", ".justfile"], kind: "justfile recipe", parse: parseJustfile },
};

/** What went wrong while reading, and the files whose change would make the result out of date. */
interface ReadNotes {
  problems: Problem[];
  fingerprints: Record<string, string>;
}

interface Runnable extends Target {
  runner: string;
  file: string;
  /** A description for people, such as "package.json script". */
  kind: string;
  run: string[];
}

export const hasLockFile = (folder: string): boolean =>
  Object.keys(LOCK_FILES).some((file) => existsSync(join(folder, file)));

/** The package manager that the project at `root` pins, or whose lock file it has. */
export function packageManager(root: string): string {
  const { packageManager: pinned, devEngines } =
    readJsonc("", readSmallText(root, "package.json", []) ?? "", [])?.data ?? {};
  const wanted = isObject(devEngines) ? [devEngines.packageManager].flat()[0] : undefined;
  const named = /^(npm|pnpm|yarn|bun)(@|$)/.exec(String(pinned ?? (isObject(wanted) && wanted.name)))?.[1];
  return named ?? Object.entries(LOCK_FILES).find(([file]) => existsSync(join(root, file)))?.[1] ?? "npm";
}

function packageScripts(root: string, { problems }: ReadNotes, runner: string): Runnable[] {
  const file = "package.json";
  const text = readSmallText(root, file, problems);
  const manifest = text === undefined ? undefined : readJsonc(file, text, problems);
  const scripts = manifest?.data.scripts;
  if (!manifest || !isObject(scripts)) return [];
  return Object.entries(scripts).flatMap(([name, command]) => {
    // Skip hooks such as `pretest`, which runs as part of `test`, and keys such as "//" that people use as comments.
    const hooked = name === "preview" ? undefined : /^(?:pre|post)(.+)/.exec(name)?.[1];
    const isHook = hooked !== undefined && Object.hasOwn(scripts, hooked);
    if (typeof command !== "string" || !command.trim() || isHook || !/^[\w@]\S*$/.test(name)) return [];
    const run = [runner, "run", name, ...(runner === "npm" ? ["--"] : [])];
    const line = manifest.lineOf(["scripts", name]);
    return { name, about: command, line, runner, file, kind: "package.json script", run };
  });
}

/** The files that an include such as `mk/*.mk` names. */
function matching(root: string, pattern: string, notes: ReadNotes): string[] {
  const folder = posix.dirname(pattern);
  const ending = /^\*([\w.]+)$/.exec(posix.basename(pattern))?.[1];
  if (!ending) return [pattern];
  Object.assign(notes.fingerprints, fingerprintsOf(root, [folder]));
  if (!entryAt(join(root, folder))?.isDirectory()) return [];
  return readdirSync(join(root, folder))
    .filter((name) => name.endsWith(ending))
    .sort()
    .map((name) => posix.join(folder, name));
}

function runnerTargets(root: string, notes: ReadNotes, runner: keyof typeof TASK_RUNNERS): Runnable[] {
  const { names, kind, parse } = TASK_RUNNERS[runner];
  const present = readdirSync(root);
  const files = new Set(names.filter((name) => present.includes(name)).slice(0, 1));
  const found = new Map<string, Runnable>();
  for (const file of files) {
    Object.assign(notes.fingerprints, fingerprintsOf(root, [file]));
    const { targets, includes } = parse(readSmallText(root, file, notes.problems, { confined: true }) ?? "");
    for (const target of targets)
      if (!found.has(target.name))
        found.set(target.name, { ...target, runner, file, kind, run: [runner, target.name] });
    for (const include of includes
      .map((name) => posix.join(runner === "make" ? "." : posix.dirname(file), name))
      .flatMap((pattern) => matching(root, pattern, notes))) {
      // Follow only includes that look like task files. An included .env or generated file has no targets to offer.
      if (files.size < MAX_INCLUDES && /^(?!\.\.).*(\.mk|\.just|[Mm]akefile[^/]*|justfile)$/.test(include))
        files.add(include);
    }
  }
  return [...found.values()];
}

/** Reads the package.json scripts, Makefile targets and justfile recipes in the folder `root`. Nothing is run. */
export function readProjectScripts(root: string, packageRunner = packageManager(root)) {
  const files = ["package.json", ...Object.keys(LOCK_FILES), ...TASK_RUNNERS.make.names, ...TASK_RUNNERS.just.names];
  const notes: ReadNotes = { problems: [], fingerprints: fingerprintsOf(root, files) };
  const found = [
    ...packageScripts(root, notes, packageRunner),
    ...runnerTargets(root, notes, "make"),
    ...runnerTargets(root, notes, "just"),
  ];
  const taken = new Set<string>();
  const scripts = found.map((script) => {
    // If two scripts have the same name, the later one is called `run.make.NAME` or `run.just.NAME`.
    const tool = taken.has(script.name) ? `run.${script.runner}.${script.name}` : `run.${script.name}`;
    taken.add(script.name);
    return { ...script, tool };
  });
  return { scripts, ...notes };
}

/** The part of `file` that decides what its scripts run: `scripts` of a package.json, and all of any other file. */
export function scriptDefinitionsIn(root: string, file: string): string {
  const text = readSmallText(root, file, []) ?? "";
  const manifest = file.endsWith("package.json") ? readJsonc(file, text, []) : undefined;
  return manifest ? JSON.stringify(manifest.data.scripts ?? {}) : text;
}
