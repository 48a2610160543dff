import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Problem, readSmallText } from "../../base/formats/small-text.js";
import { which } from "../../base/process/which.js";
import { byCodePoint } from "../../base/text.js";
import type { DeclaredReads } from "../../policy/commands/command.js";
import { type CliTool, type DiscoveredTool, MISNAMED_FILE, TOOLS_FILE } from "./cli-tool.js";
import { DEFAULT_TOOLS } from "./defaults.js";
import { parseCached } from "./parse-cache.js";

/** The CLIs that a repository names, sorted by id, whether or not this machine has them. */
export async function declaredTools(
  root: string,
  problems: Problem[],
  { file = TOOLS_FILE, cacheFile }: { file?: string; cacheFile?: string | undefined } = {},
): Promise<CliTool[]> {
  const text = readSmallText(root, file, problems);
  const parsed = text === undefined ? undefined : await parseCached(text, cacheFile);
  const tools = parsed?.tools ?? (file !== TOOLS_FILE || existsSync(join(root, file)) ? [] : DEFAULT_TOOLS);
  problems.push(...(parsed?.problems.map((problem) => ({ ...problem, file })) ?? []));
  if (file !== TOOLS_FILE && !existsSync(join(root, file)))
    problems.push({
      file,
      message: "There is no such file.",
      fix: "Check that source's path in manifest.config.json.",
      severity: "error",
    });
  if (text === undefined && existsSync(join(root, MISNAMED_FILE))) {
    problems.push({
      file: MISNAMED_FILE,
      message: "This file is not read.",
      fix: `Rename it to ${TOOLS_FILE}.`,
      severity: "error",
    });
  }
  return tools.toSorted((a, b) => byCodePoint(a.id, b.id));
}

/** The declared CLIs, each marked with whether it is on PATH. Nothing is run. */
export async function discoverTools(root: string, problems: Problem[], cacheFile?: string): Promise<DiscoveredTool[]> {
  return (await declaredTools(root, problems, { cacheFile })).map(({ line, ...tool }) => {
    const available = which(tool.command, { cwd: root }) !== undefined;
    // A missing program is not a problem. But warn if the command is only mistyped, such as "Docker" or "gh pr".
    const [firstWord = ""] = available ? [] : tool.command.normalize("NFKC").toLowerCase().split(/\s/);
    const plain = firstWord.replace(/[.,;]$/, "");
    if (plain && plain !== tool.command && which(plain, { cwd: root })) {
      const message = `The command of ${tool.id}, "${tool.command}", is looked up as one name, and was not found.`;
      problems.push({ file: TOOLS_FILE, line, message, fix: `Did you mean "${plain}"?`, severity: "warning" });
    }
    return { ...tool, available };
  });
}

export function visibleTools(tools: DiscoveredTool[], showUnavailable: boolean): DiscoveredTool[] {
  return tools.filter(({ available }) => available || showUnavailable);
}

/** The subcommands that `agent-tools.yaml` declares read-only, by program. They count only in a trusted repository. */
export async function declaredReadsOf(root: string, cacheFile?: string): Promise<DeclaredReads> {
  const reads: DeclaredReads = new Map();
  for (const { command, readOnly } of await declaredTools(root, [], { cacheFile }))
    reads.set(command, [...(reads.get(command) ?? []), ...readOnly.map((words) => words.split(/\s+/))]);
  return reads;
}
