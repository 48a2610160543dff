import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { gitIn, pathsIn } from "../../base/git/git.js";
import type { Repository } from "../../base/git/repository.js";
import { showCommand } from "../../base/process/process.js";
import type { Check } from "../../base/settings/checks.js";
import { oneLineOf } from "../../base/terminal-text.js";
import { packageManager } from "../../catalog/project-scripts/project-scripts.js";
import { readProjectTools } from "../../sources/project/tools.js";
import { detectLinters, detectTests } from "../../tasks/verification/detect.js";
import { ignoredFiles } from "../../tasks/worktree/copying.js";
import { ciCommands, preferCi, SCRIPT_NAMES } from "./ci-commands.js";
import { missingProgram } from "./missing-program.js";
import { schemaPath } from "./schemas.js";

/** For each lock file, the command that installs exactly the locked versions. */
const INSTALLS: Record<string, string> = {
  "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
  "package-lock.json": "npm ci",
  "yarn.lock": "yarn install --frozen-lockfile",
  "bun.lock": "bun install --frozen-lockfile",
  "bun.lockb": "bun install --frozen-lockfile",
  "uv.lock": "uv sync --frozen",
  "poetry.lock": "poetry install",
  "Pipfile.lock": "pipenv sync --dev",
  "go.sum": "go mod download",
  "Gemfile.lock": "bundle install",
  "composer.lock": "composer install",
};
/** A subfolder with one of these files has its own checks, which the root's scripts usually do not run. */
const OTHER_LANGUAGES = ["pyproject.toml", "pytest.ini", "go.mod"];
const LOCAL_FILES = [".env*", "*.env", ".dev.vars", ".npmrc", "*.local.*", "*.override.y*ml"];
const NOT_A_PROJECT =
  /(^|\/)(examples?|fixtures?|__fixtures__|testdata|tests?|templates?|vendor|third_party|node_modules)\//;
const MAX_PROJECTS = 8;

export interface Proposals {
  tasks: { setup?: string[]; copy?: string[]; env?: Record<string, string> };
  verify: { commands?: (string | Check)[]; quick?: (string | Check)[] };
}

const inFolder = (folder: string, command: string) =>
  folder === "." ? command : `cd ${showCommand([folder])} && ${command}`;

const copyPatternFor = (file: string) => (posix.basename(file).startsWith(".env") ? ".env*" : `/${file}`);

function setupFor(root: string, files: string[]): string[] {
  const locks = files.filter((file) => Object.hasOwn(INSTALLS, posix.basename(file)));
  return locks.flatMap((file) => {
    const folder = posix.dirname(file);
    const command = INSTALLS[posix.basename(file)] ?? "";
    const [program = ""] = command.split(" ");
    // Skip a stale lock file from a package manager that this folder does not use.
    if (/^(p?npm|yarn|bun)$/.test(program) && program !== packageManager(join(root, folder))) return [];
    if (program === "go" && existsSync(join(root, folder, "vendor", "modules.txt"))) return [];
    const isBerry = program === "yarn" && existsSync(join(root, folder, ".yarnrc.yml"));
    return inFolder(folder, isBerry ? "yarn install --immutable" : command);
  });
}

/** Adds the checks of subfolders in other languages to the root's `own`. */
function checksFor(
  root: string,
  files: string[],
  detect: (folder: string) => string[],
  own: string[],
): (string | Check)[] {
  // A make or just target at the root usually runs the subfolders' checks too.
  if (own.some((command) => /^(make|just) /.test(command))) return own;
  const folders = files.filter((file) => OTHER_LANGUAGES.includes(posix.basename(file))).map(posix.dirname);
  const nested = [...new Set(folders)]
    .filter((folder) => folder !== "." && !folders.includes("."))
    .flatMap((folder) =>
      detect(join(root, folder)).map((command) => ({ command: inFolder(folder, command), paths: [`/${folder}`] })),
    );
  return [...own, ...nested];
}

/** A command that would have been proposed for the setting `key`, but cannot start on this machine. */
interface LeftOut {
  key: string;
  note: string;
}

/** Proposes `[tasks]` and `[verify]` settings from the repository's lock files, ignored files, scripts and CI. */
export async function proposeSettings({
  root,
  git: isGit,
}: Repository): Promise<{ proposals: Proposals; leftOut: LeftOut[] }> {
  const leftOut: LeftOut[] = [];
  if (!isGit) return { proposals: { tasks: {}, verify: {} }, leftOut };
  const git = gitIn(root);
  const names = [...Object.keys(INSTALLS), ...OTHER_LANGUAGES].map((name) => `:(glob)**/${name}`);
  const listed = await git.output(["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ...names]);
  const files = pathsIn(listed)
    .filter((file) => !NOT_A_PROJECT.test(file))
    .sort((a, b) => a.split("/").length - b.split("/").length)
    .slice(0, 2 * MAX_PROJECTS);
  // toolcrib reads its own local files from the main checkout, so a task needs no copy of them.
  const local = (await ignoredFiles(git, LOCAL_FILES)).filter(
    (file) => !/^(\.claude\/|\.toolcrib\/|ai-workspace\.)/.test(file),
  );
  const serves = readProjectTools(root).tools.some(({ entry }) => /^run\.(dev|start|serve)$/.test(entry.name));
  const unlessEmpty = <Key extends string, Item>(key: Key, items: Item[]) =>
    items.length > 0 ? { [key]: [...new Set(items)] } : {};
  async function thatCanStart(key: string, steps: (string | Check)[]) {
    const kept: typeof steps = [];
    for (const step of steps) {
      const command = typeof step === "string" ? step : step.command;
      const missing = await missingProgram(command, root);
      if (!missing) kept.push(step);
      else leftOut.push({ key, note: `${command} is left out of ${key}, because ${missing} is not installed.` });
    }
    return unlessEmpty(key, kept);
  }
  const ci = ciCommands(root);
  const checks = (detect: (folder: string) => string[], names: RegExp) =>
    checksFor(root, files, detect, preferCi(root, detect(root), ci, names));
  const proposals = {
    tasks: {
      ...(await thatCanStart("setup", setupFor(root, files))),
      ...unlessEmpty("copy", local.map(copyPatternFor)),
      ...(serves && { env: { PORT: "{port}" } }),
    },
    verify: {
      ...(await thatCanStart("commands", checks(detectTests, SCRIPT_NAMES.tests))),
      ...(await thatCanStart("quick", checks(detectLinters, SCRIPT_NAMES.linters))),
    },
  };
  return { proposals, leftOut };
}

const assignmentsOf = (table: object) => Object.entries(table).map(([key, value]) => `${key} = ${tomlOf(value)}`);

function tomlOf(value: unknown): string {
  if (typeof value === "string")
    return /^[ -&(-~]*$/.test(value) && value.includes('"') ? `'${value}'` : JSON.stringify(value);
  if (!Array.isArray(value)) return `{ ${assignmentsOf(value ?? {}).join(", ")} }`;
  const items = value.map(tomlOf);
  return items.join(", ").length < 80 ? `[${items.join(", ")}]` : `[\n${items.map((item) => `  ${item},\n`).join("")}]`;
}

/** Renders the proposals as TOML, with a comment for each command that was left out. Returns "" if there is neither. */
export function renderProposals(proposals: Proposals, leftOut: LeftOut[]): string {
  const tables = Object.entries(proposals)
    .filter(([, table]) => Object.keys(table).length > 0)
    .map(([name, table]) => `[${name}]\n${assignmentsOf(table).join("\n")}\n`);
  const comments = leftOut.map(({ note }) => `# ${oneLineOf(note)}\n`).join("");
  return [...tables, comments].filter(Boolean).join("\n");
}

export const asSettingsFile = (toml: string): string => `#:schema ${schemaPath("ai-workspace")}\n\n${toml}`;
