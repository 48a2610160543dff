import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../base/git/repository.js";
import { readSettings, SETTINGS_FILES } from "../../base/settings/settings.js";
import { TOOLS_FILE } from "../../catalog/discovery/cli-tool.js";
import { discoverTools } from "../../catalog/discovery/discover.js";
import { readSkills } from "../../catalog/skills.js";
import { commandsOf, verifyChecks } from "../../tasks/verification/detect.js";
import { FAMILY_SETTINGS } from "../../tools/families.js";
import { type Finding, fromProblem, ok } from "./finding.js";

export async function checkConfiguration({ main }: Repository): Promise<Finding[]> {
  const { settings, problems } = await readSettings(main, false, FAMILY_SETTINGS);
  const tools = await discoverTools(main, problems);
  readSkills(main, problems);
  const validFiles = [TOOLS_FILE, ...SETTINGS_FILES].filter(
    (file) => existsSync(join(main, file)) && !problems.some((problem) => problem.file === file),
  );
  const commands = (available: boolean) =>
    tools
      .filter((tool) => tool.available === available)
      .map(({ command }) => command)
      .join(", ") || "none";
  const checks = commandsOf(verifyChecks(settings, main, main));
  return [
    ...validFiles.map((file) => ok(file, "It has no faults.")),
    ...problems.map(fromProblem),
    ok(
      "checks",
      checks.length > 0
        ? `A merge needs: ${checks.join("; ")}`
        : "None are configured or detected, so tasks merge unverified. [verify] commands names them.",
    ),
    ok("CLIs", `Found: ${commands(true)}. Not on this machine: ${commands(false)}.`),
  ];
}
