import { join } from "node:path";
import { namesIn } from "../../base/files/paths.js";
import { readSmallText } from "../../base/formats/small-text.js";
import { parseYaml, type YamlNode } from "../../base/formats/yaml-file.js";
import { showCommand } from "../../base/process/process.js";
import { readProjectScripts } from "../../catalog/project-scripts/project-scripts.js";

const WORKFLOWS = ".github/workflows";
/** A line that means the same on any machine: it has no variables, quotes, pipes or redirections. */
const IS_PLAIN = /^[\w ./:=,@+-]+$/;
/** With these options a command writes reports or changes files, or needs a plug-in that only CI may have. */
const ONLY_FOR_CI = / --?[\w-]*(cov|junit|report|output|fix|json|shard|numprocesses)| -n /;
/** The tools that are detected, each followed by its arguments. */
const TOOL = /(?<=^| )(pytest|mypy|ruff check|go test|go vet|cargo test)(?= |$)(.*)/;
const SCRIPT = /^(?:make|just|(?:npm|pnpm|yarn|bun)(?: run)?) ([\w:-]+)$/;

/** The names of the scripts that are a project's tests, or its quick checks. */
export const SCRIPT_NAMES = {
  tests: /^(tests?|check)([:_-](ci|unit|all))?$/,
  linters: /^(lint|type-?check|types|typing)([:_-](ci|check))?$|^(fmt|format)[:_-]check$/,
};

/** The scripts of the steps below `node` that run at the repository's root. */
function scriptsIn(node: YamlNode, isScript = false): string[] {
  if (node.kind === "scalar") return isScript && !/^\s*cd /m.test(node.text) ? [node.text] : [];
  if (node.kind === "list") return node.items.flatMap((item) => scriptsIn(item, isScript));
  const movesAway = ({ key, value }: (typeof node.pairs)[number]) =>
    key === "working-directory" ||
    (key === "defaults" && value.source.includes("working-directory")) ||
    (/script$/.test(key) && /(^|\s)cd /.test(value.source));
  if (node.pairs.some(movesAway)) return [];
  return node.pairs.flatMap(({ key, value }) => scriptsIn(value, key === "run" || key === "script"));
}

/** The plain commands that GitHub Actions runs for a push or a pull request, and that GitLab CI runs. */
export function ciCommands(root: string): string[] {
  const workflows = namesIn(join(root, WORKFLOWS)).filter((name) => /\.ya?ml$/.test(name));
  return [...workflows.sort().map((name) => `${WORKFLOWS}/${name}`), ".gitlab-ci.yml"]
    .flatMap((file) => {
      const text = readSmallText(root, file, []) ?? "";
      const documents =
        file.startsWith(WORKFLOWS) && !/\b(pull_request|push)\b/.test(text) ? [] : parseYaml(file, text);
      return Array.isArray(documents) ? documents.flatMap((document) => scriptsIn(document)) : [];
    })
    .flatMap((script) => script.replace(/\s*\\\n\s*/g, " ").split("\n"))
    .map((line) => line.trim())
    .filter((line) => IS_PLAIN.test(line) && !ONLY_FOR_CI.test(line) && !/\b(install|add)\b/.test(line));
}

/** Gives a detected tool the arguments that CI gives it. If CI runs it in several ways, none of them is the whole check. */
function withArgumentsOfCi(command: string, ci: string[]): string {
  const [own = "", tool] = TOOL.exec(command) ?? [];
  const ways = new Set(
    ci.flatMap((line) => (tool && TOOL.exec(line)?.[1] === tool ? (TOOL.exec(line)?.[0] ?? []) : [])),
  );
  const [only] = ways;
  if (!only || ways.size > 1) return command;
  const kept = own.split(" ").filter((word) => /^--(no-fix|output-format=)/.test(word));
  return [command.slice(0, -own.length) + only, ...kept].join(" ");
}

/**
 * Brings detected commands into line with the project's CI. A tool gets CI's arguments. A script that CI runs is added, and
 * takes the place of one like it, as `test:ci` does of `test`.
 */
export function preferCi(root: string, detected: string[], ci: string[], names: RegExp): string[] {
  const scriptOf = (command: string) => SCRIPT.exec(command)?.[1] ?? "";
  const stemOf = (name: string) => name.replace(/[:_-](ci|unit|all|check)$/, "");
  const runsInCi = (runner: string, name: string) =>
    ci.some((line) => line.startsWith(`${runner} `) && scriptOf(line) === name);
  const scripts = readProjectScripts(root).scripts.filter(
    ({ runner, name }) => names.test(name) && runsInCi(runner, name),
  );
  const stems = scripts.map(({ name }) => stemOf(name));
  const rest = detected.filter((command) => !stems.includes(stemOf(scriptOf(command))));
  return [
    ...scripts.map(({ run }) => showCommand(run.filter((word) => word !== "--"))),
    ...rest.map((command) => withArgumentsOfCi(command, ci)),
  ];
}
