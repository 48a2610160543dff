// A worktree's "extras" are what it holds that no commit will: ignored files, mostly. Checks can see them, but a merge
// leaves them behind. So a pass counts for a merge only if every extra is just as setup made it.

import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { entryAt, namesIn } from "../../base/files/paths.js";
import { canonicalJson } from "../../base/formats/json.js";
import { gitIn } from "../../base/git/git.js";
import { gitDirOf } from "../../base/git/repository.js";
import { newId, sha256 } from "../../base/hash.js";
import { isCacheName, isDependencyName } from "../../checkpoints/scanning/generated-folders.js";
import type { TaskServices, Workplace } from "../services.js";
import { editedDependencies } from "./history.js";
import { entriesOutsideGit } from "./outside-git.js";
import { folderOf } from "./workplace.js";

/** Each extra's path, and a fingerprint that changes when the extra does. */
type Extras = Record<string, string>;

const MADE_BY_SETUP = "made-by-setup.json";
const AFTER_CHECKS = "after-checks.json";

function readJson<T>(services: TaskServices, workplace: Workplace, name: string): T | undefined {
  const path = join(folderOf(services, workplace), name);
  return entryAt(path) && JSON.parse(readFileSync(path, "utf8"));
}

const writeJson = (services: TaskServices, workplace: Workplace, name: string, value: object) =>
  writeAtomically(join(folderOf(services, workplace), name), JSON.stringify(value));

/** Lists the extras, file by file. `inTree` are new files that a commit will hold, so they are no extras. */
export async function listExtras(services: TaskServices, workplace: Workplace, inTree: string[] = []): Promise<Extras> {
  const extras: Extras = Object.create(null);
  const installs = services.settings.tasks.setup.length > 0;
  function add(path: string): void {
    const absolute = join(workplace.path, path);
    const entry = entryAt(absolute);
    const name = basename(path);
    if (!entry) return;
    if (!entry.isDirectory()) extras[path] = `${entry.size} ${entry.ctimeMs}`;
    else if (isDependencyName(name) && (name !== "node_modules" || entryAt(join(absolute, "../package.json")))) {
      // If setup installs nothing, packages are part of the machine, like the compiler. Otherwise one may have been added.
      const packages = namesIn(absolute).filter((inner) => !inner.startsWith("."));
      if (installs && !isCacheName(name)) extras[path] = sha256(packages.join("/"));
    } else {
      const names = gitDirOf(absolute) ? [] : namesIn(absolute);
      if (names.length === 0) extras[path] = "folder";
      for (const inner of names) add(`${path}/${inner}`);
    }
  }
  for (const path of await entriesOutsideGit(gitIn(workplace.path, services.signal), inTree)) add(path);
  for (const path of workplace.id ? await editedDependencies(services, workplace) : []) add(path);
  return extras;
}

/** Runs `prepare`, and records the extras that it makes. Every new worktree would have those too. */
export async function recordingExtras<T>(
  services: TaskServices,
  workplace: Workplace,
  prepare: () => Promise<T>,
): Promise<T> {
  const before = await listExtras(services, workplace);
  const result = await prepare();
  const earlier = readJson<Extras>(services, workplace, MADE_BY_SETUP) ?? {};
  const made = Object.entries(await listExtras(services, workplace)).filter(
    ([path, fingerprint]) => before[path] !== fingerprint || earlier[path] === fingerprint,
  );
  writeJson(services, workplace, MADE_BY_SETUP, Object.fromEntries(made));
  return result;
}

/** The paths where the extras differ from what setup made. */
export function beyondSetup(services: TaskServices, workplace: Workplace, extras: Extras): string[] {
  const made = readJson<Extras>(services, workplace, MADE_BY_SETUP) ?? {};
  return [...new Set([...Object.keys(extras), ...Object.keys(made)])].filter((path) => extras[path] !== made[path]);
}

/** What checks can see in a worktree besides its tree. */
export interface Surroundings {
  /** They can see only what setup made. */
  isClean: boolean;
  /**
   * A check's result is reused only under the same key. It is "" while the extras are only those of setup and what
   * earlier checks wrote, and changes whenever anything else touches them.
   */
  key: string;
}

export async function surroundingsOf(services: TaskServices, workplace: Workplace, inTree: string[]) {
  const extras = await listExtras(services, workplace, inTree);
  const isClean = beyondSetup(services, workplace, extras).length === 0;
  const last = readJson<{ hash: string; key: string }>(services, workplace, AFTER_CHECKS);
  const key = isClean ? "" : last?.hash === sha256(canonicalJson(extras)) ? last.key : newId("extras");
  return { isClean, key } satisfies Surroundings;
}

/** Records the extras that the checks have left, so that the next run can tell whether anything else has changed them. */
export async function noteChecksEnded(services: TaskServices, workplace: Workplace, inTree: string[], key: string) {
  const hash = sha256(canonicalJson(await listExtras(services, workplace, inTree)));
  writeJson(services, workplace, AFTER_CHECKS, { hash, key });
}
