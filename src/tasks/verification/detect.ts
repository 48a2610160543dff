import { existsSync } from "node:fs";
import { join } from "node:path";
import { showCommand } from "../../base/process/process.js";
import type { Check } from "../../base/settings/checks.js";
import type { Settings } from "../../base/settings/schema.js";
import { readProjectScripts, scriptDefinitionsIn } from "../../catalog/project-scripts/project-scripts.js";
import type { Footprint } from "../../policy/footprint.js";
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

export const usesScripts = (command: string): boolean => /\b(npm|pnpm|yarn|bun|make|just)\b/.test(command);

export const definingFiles = (root: string) => [...new Set(readProjectScripts(root).scripts.map(({ file }) => file))];

/** The project's script definitions as one string. They decide what a command such as `npm test` really runs. */
export function scriptDefinitions(root: string): string {
  return JSON.stringify(
    [...new Set(["package.json", ...definingFiles(root)])].map((file) => scriptDefinitionsIn(root, file)),
  );
}

const asChecks = (commands: string[]): Check[] => commands.map((command) => ({ command }));

/**
 * The configured checks, or else detected ones. The main checkout is tried first, so a task cannot remove its checks.
 */
function checksOf(configured: Check[], detect: (root: string) => string[], main: string, root: string): Check[] {
  const checks = configured.length > 0 ? configured : asChecks(detect(main));
  return checks.length > 0 || root === main ? checks : asChecks(detect(root));
}

export function verifyChecks({ verify }: Settings, main: string, root: string, quick = false): Check[] {
  return checksOf(quick && verify.quick.length > 0 ? verify.quick : verify.commands, detectTests, main, root);
}

export const reviewChecks = ({ review }: Settings, main: string, root: string): Check[] =>
  checksOf(review.commands, detectLinters, main, root);

export const commandsOf = (checks: Check[]): string[] => checks.map(({ command }) => command);

/** The footprint of a call that may run these checks or commands of setup, in the checkout at `root`, and git's hooks. */
export const stepsFootprint = (steps: Check[], root?: string): Footprint =>
  steps.length > 0 ? { runs: "checkout", steps, ...(root && existsSync(root) && { root }) } : { runs: "hooks" };

/** What a temporary worktree runs in order to verify a merge. Without checks, it is not even set up. */
export const withSetup = (checks: Check[], { tasks }: Settings): Check[] =>
  checks.length > 0 ? [...tasks.setup, ...checks, ...tasks.teardown] : [];
