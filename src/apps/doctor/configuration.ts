import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../base/git/repository.js";
import { readSettings, SETTINGS_FILES } from "../../base/settings/settings.js";
import { TOOLS_FILE } from "../../catalog/discovery/cli-tool.js";
import { discoverTools } from "../../catalog/discovery/discover.js";
import { readSkills } from "../../catalog/skills.js";
import { commandsOf, verifyChecks } from "../../tasks/verification/detect.js";
import { FAMILY_SETTINGS } from "../../tools/families.js";
import { missingProgram } from "../setup/missing-program.js";
import { type Finding, fromProblem, ok, warning } from "./finding.js";

/** Warns of each command of setup, and each check, that needs a program which this machine lacks. */
async function checkPrograms(main: string): Promise<Finding[]> {
  const { settings } = await readSettings(main, true);
  // With a PATH of their own, tasks may find what this process does not.
  if ("PATH" in settings.tasks.env) return [];
  const steps = [...settings.tasks.setup, ...verifyChecks(settings, main, main), ...settings.verify.quick];
  const findings = [...new Set(commandsOf(steps))].map(async (command) => {
    const missing = await missingProgram(command, main);
    const fix = `Install ${missing}, or change [tasks] setup or [verify] in ai-workspace.toml.`;
    return missing ? warning("checks", `${command} needs ${missing}, which is not installed.`, fix) : [];
  });
  return (await Promise.all(findings)).flat();
}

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
    ...(await checkPrograms(main)),
    ok("CLIs", `Found: ${commands(true)}. Not on this machine: ${commands(false)}.`),
  ];
}
