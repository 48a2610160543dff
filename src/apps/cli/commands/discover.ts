import { describeProblem } from "../../../base/formats/small-text.js";
import { locateRepository } from "../../../base/git/repository.js";
import { readSettings } from "../../../base/settings/settings.js";
import { renderBlock } from "../../../catalog/discovery/block.js";
import { discoverTools, visibleTools } from "../../../catalog/discovery/discover.js";
import { FAMILY_SETTINGS } from "../../../tools/families.js";
import { print, printJson, warn } from "../output.js";

export async function discover(cwd: string, { json }: { json?: boolean }): Promise<void> {
  const { main } = locateRepository(cwd);
  const { settings, problems } = await readSettings(main, false, FAMILY_SETTINGS);
  const tools = visibleTools(await discoverTools(main, problems), settings.tools.show_unavailable);
  if (json) printJson({ tools, problems });
  else print(renderBlock(tools));
  for (const problem of problems) warn(describeProblem(problem));
}
