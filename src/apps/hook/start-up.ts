import { join } from "node:path";
import { messageOf } from "../../base/errors.js";
import { describeProblem, type Problem } from "../../base/formats/small-text.js";
import { locateRepository, type Repository, sharedStateFolder } from "../../base/git/repository.js";
import { readSettings } from "../../base/settings/settings.js";
import { byteLength, clip, plural } from "../../base/text.js";
import { fitBlock } from "../../catalog/discovery/block.js";
import { discoverTools, visibleTools } from "../../catalog/discovery/discover.js";
import { HOSTS, hostNamed } from "../../hosts/hosts.js";
import { taskLines } from "../../tasks/cards/read.js";
import { FAMILY_SETTINGS } from "../../tools/families.js";

const STEERING_REMINDER = "Before you work here, call the get_steering tool of the toolcrib MCP server, and follow it.";
const MAX_PROBLEMS = 3;

function problemLines(problems: Problem[]): string[] {
  const lines = problems
    .slice(0, MAX_PROBLEMS)
    .map((problem) => `Tell the user: ${clip(describeProblem(problem), 300)}`);
  const more = problems.length - lines.length;
  return more > 0 ? [...lines, `\`toolcrib doctor\` lists ${plural(more, "more problem")}.`] : lines;
}

async function startUpText({ root, main, git }: Repository, maxBytes: number): Promise<string> {
  const { settings, problems } = await readSettings(main, false, FAMILY_SETTINGS);
  const cacheFile = git && join(sharedStateFolder(git), "cache", "agent-tools.json");
  const tools = visibleTools(await discoverTools(main, problems, cacheFile), settings.tools.show_unavailable);
  const after = [
    ...(git ? taskLines(sharedStateFolder(git), root) : []),
    STEERING_REMINDER,
    ...problemLines(problems),
  ].join("\n");
  return `${fitBlock(tools, maxBytes - byteLength(after) - 1)}\n${after}`.trimStart();
}

/** Builds the output of a host's start-up hook. Never throws: an error is reported in the host's output format. */
export async function hookOutput(hostName: string, cwd: string): Promise<string> {
  const hook = hostNamed(hostName)?.hook;
  if (!hook) {
    const known = HOSTS.filter((host) => host.hook).map(({ id }) => id);
    return `toolcrib has no hook for "${clip(hostName, 60)}". Use toolcrib hook with one of: ${known.join(", ")}.`;
  }
  try {
    const repository = locateRepository(cwd);
    return hook.isSilent?.(repository.root) ? "{}" : hook.format(await startUpText(repository, hook.maxBytes));
  } catch (error) {
    return hook.format(
      `toolcrib could not list this machine's tools: ${clip(messageOf(error), 300)}\n${STEERING_REMINDER}`,
    );
  }
}
