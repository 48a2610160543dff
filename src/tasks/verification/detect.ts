import { existsSync } from "node:fs";
import { join } from "node:path";
import { showCommand } from "../../base/process/process.js";
import type { Check } from "../../base/settings/checks.js";
import type { Settings } from "../../base/settings/schema.js";
import { readProjectScripts, scriptDefinitionsIn } from "../../catalog/project-scripts/project-scripts.js";
import type { Task } from "../../store/work.js";
import { hasWorktree } from "../lookup.js";
import { changedFiles } from "../overview.js";
import type { TaskServices } from "../services.js";
import { pythonLinters, pythonTests } from "../worktree/python.js";

/** The commands of the project scripts with those names, in that order. */
function scriptsNamed(root: string, names: string[]): string[] {
  const { scripts } = readProjectScripts(root);
  return names.flatMap((name) => {
    const script = scripts.find(({ tool }) => tool === `run.${name}`);
    // `npm init` writes a test script that only fails.
    if (!script || script.about.includes("no test specified")) return [];
    return showCommand(script.run.filter((word) => word !== "--"));
  });
}

const ifPresent = (root: string, file: string, command: string) => (existsSync(join(root, file)) ? [command] : []);

export function detectTests(root: string): string[] {
  const [script] = scriptsNamed(root, ["test", "check"]);
  // A Makefile's or a justfile's test target usually runs all the rest.
  if (script && /^(make|just) /.test(script)) return [script];
  return [
    ...(script ? [script] : []),
    ...pythonTests(root),
    ...ifPresent(root, "go.mod", "go test ./..."),
    ...ifPresent(root, "Cargo.toml", "cargo test"),
  ];
}

export function detectLinters(root: string): string[] {
  return [
    ...scriptsNamed(root, ["lint", "typecheck", "type-check"]),
    ...pythonLinters(root),
    ...ifPresent(root, "go.mod", "go vet ./..."),
    ...ifPresent(root, "Cargo.toml", "cargo check --quiet --message-format=short"),
  ];
}

export interface Checks {
  checks: Check[];
  /**
   * The checkout has changed what the checks run, e.g. its "test" script, so they are not what the repository declared.
   */
  redefined: boolean;
}

export const usesScripts = (command: string): boolean => /\b(npm|pnpm|yarn|bun|make|just)\b/.test(command);

export const definingFiles = (root: string) => [...new Set(readProjectScripts(root).scripts.map(({ file }) => file))];

/** The project's script definitions as one string. They decide what a command such as `npm test` really runs. */
export function scriptDefinitions(root: string): string {
  return JSON.stringify(
    [...new Set(["package.json", ...definingFiles(root)])].map((file) => scriptDefinitionsIn(root, file)),
  );
}

export const scriptsDiffer = (root: string, main: string): boolean =>
  scriptDefinitions(root) !== scriptDefinitions(main);

const asChecks = (commands: string[]): Check[] => commands.map((command) => ({ command }));

/**
 * The configured checks, or else detected ones. The main checkout is tried first, so a task cannot remove its checks.
 */
function checksOf(configured: Check[], detect: (root: string) => string[], main: string, root: string): Checks {
  const checks = configured.length > 0 ? configured : asChecks(detect(main));
  if (root === main) return { checks, redefined: false };
  if (checks.length > 0)
    return { checks, redefined: checks.some(({ command }) => usesScripts(command)) && scriptsDiffer(root, main) };
  const own = asChecks(detect(root));
  return { checks: own, redefined: own.length > 0 };
}

export function verifyChecks({ verify }: Settings, main: string, root: string, quick = false): Checks {
  return checksOf(quick && verify.quick.length > 0 ? verify.quick : verify.commands, detectTests, main, root);
}

export const reviewChecks = ({ review }: Settings, main: string, root: string): Checks =>
  checksOf(asChecks(review.commands), detectLinters, main, root);

export const commandsOf = ({ checks }: { checks: Check[] }): string[] => checks.map(({ command }) => command);

/** The footprint of running these checks: whether they run declared code, or code that the checkout has redefined. */
export const checksFootprint = ({ checks, redefined }: Checks) =>
  checks.length === 0 ? {} : { runs: redefined ? ("redefined" as const) : ("declared" as const) };

/** The footprint of a tool that may create or remove a worktree, and so run `[tasks] setup` or `teardown`. */
export const setupFootprint = ({ tasks }: Settings) =>
  tasks.setup.length + tasks.teardown.length > 0 ? { runs: "declared" as const } : {};

/** The footprint of running setup or teardown `commands` in a task: "redefined" if it has changed their scripts. */
export async function setupFootprintIn(services: TaskServices, task: Task, commands: string[]) {
  const differ = commands.some(usesScripts) && hasWorktree(task) && scriptsDiffer(task.path, services.repository.main);
  // The scripts also differ if the task is merely behind the main checkout, so check that the task changed them.
  const changed = differ ? await changedFiles(services, task) : [];
  return differ && definingFiles(task.path).some((file) => changed.includes(file))
    ? { runs: "redefined" as const }
    : setupFootprint(services.settings);
}
