import { stringify } from "yaml";
import { endOfPath, pathOf, ripgrep } from "../../base/files/reading/ripgrep.js";
import { readSmallText } from "../../base/formats/small-text.js";
import { which } from "../../base/process/which.js";
import { type CliTool, ENTRY_KEYS } from "../../catalog/discovery/cli-tool.js";
import { DEFAULT_TOOLS } from "../../catalog/discovery/defaults.js";
import { CLI_LIBRARY } from "./cli-library.js";
import { schemaPath } from "./schemas.js";

const MAX_FILES = 100_000;
const MAX_SCRIPTS = 300;
const SCRIPT =
  /(^|\/)(package\.json|(GNU)?[Mm]akefile|\.?[Jj]ustfile|Taskfile\.ya?ml|\.gitlab-ci\.yml|[^/]+\.(sh|bash|mk))$|^\.github\/workflows\//;

const HEADER = [
  `yaml-language-server: $schema=${schemaPath("agent-tools")}`,
  "",
  "The CLIs that agents are told about at start-up, where the machine has them. Under each id:",
  ...Object.entries(ENTRY_KEYS).map(([key, meaning]) => `  ${key}: ${meaning}`),
];

/**
 * Whether `script` runs `command`. A mere mention does not count, because names such as `go` are ordinary words too.
 */
const runs = (script: string, command: string) =>
  new RegExp(String.raw`(^|[|;&(]|run:|": *")[ \t@]*(sudo )?${command} +[-\w"'$.]`, "m").test(script);

/** The CLIs for a new agent-tools.yaml: the defaults, and each known CLI that is installed and appears to be used. */
export async function starterTools(root: string): Promise<CliTool[]> {
  const paths: string[] = [];
  const scope = { root, within: { absolute: root, path: "." }, signal: new AbortController().signal };
  await ripgrep(scope, ["--files"], endOfPath, (record) => paths.push(pathOf(record)) < MAX_FILES);
  const scripts = paths
    .filter((path) => SCRIPT.test(path))
    .sort((a, b) => a.length - b.length)
    .slice(0, MAX_SCRIPTS)
    .map((path) => readSmallText(root, path, []) ?? "");
  const used = CLI_LIBRARY.filter(
    ({ command, files }) =>
      which(command, { cwd: root }) &&
      (paths.some((path) => files?.test(path)) || scripts.some((script) => runs(script, command))),
  );
  return [...DEFAULT_TOOLS, ...used];
}

export function renderStarter(tools: CliTool[]): string {
  const entries = tools.map(({ id, command, name, description, whenToUse, instructions, readOnly, env }) => {
    const fields = Object.entries({
      command,
      name,
      description,
      when_to_use: `${whenToUse}\n`,
      instructions,
      read_only: readOnly,
      env,
    });
    return stringify({ [id]: Object.fromEntries(fields.filter(([, value]) => value.length > 0)) }, { lineWidth: 110 });
  });
  return [`${HEADER.map((line) => `# ${line}`.trimEnd()).join("\n")}\n`, ...entries].join("\n");
}
