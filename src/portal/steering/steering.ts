import { toToolError } from "../../base/errors.js";
import { clip } from "../../base/text.js";
import { discoverTools, visibleTools } from "../../catalog/discovery/discover.js";
import { validInput } from "../../catalog/schema/validate.js";
import { readSkills } from "../../catalog/skills.js";
import { currentCatalog } from "../../sources/find-tool.js";
import { hasWorktree } from "../../tasks/lookup.js";
import { openContext } from "../services/context.js";
import type { Services } from "../services/services.js";
import { forgottenDatabase } from "../services/team-store.js";
import { GET_STEERING } from "../surface.js";
import { layOut, type Section } from "./layout.js";
import { PREAMBLE } from "./rules.js";
import {
  cliTools,
  coreTools,
  otherServers,
  ownTools,
  problemsSection,
  repositoryState,
  teamRules,
} from "./sections.js";
import { checksSection, skillsSection, workSections } from "./work.js";

function storeFault(error: unknown): Section[] {
  const { code, message, next } = toToolError(error);
  const lines = code === "UNAVAILABLE" || code === "CONFIG_ERROR" ? [clip(`${message} ${next}`, 500)] : [];
  return [{ title: "Store", lines, minBytes: 550, rank: 0, more: () => "" }];
}

export async function buildSteering(services: Services, raw: unknown): Promise<string> {
  const { taskSession } = validInput(GET_STEERING, raw);
  const { repository } = services;
  const { context, task, ...loaded } = await openContext(services, taskSession);
  const { root, settings, taskServices, lacks } = context;
  const [catalog, state] = await Promise.all([
    currentCatalog(services),
    repositoryState(root, repository.git !== undefined, task),
  ]);
  const problems = [...loaded.problems, ...catalog.problems, ...forgottenDatabase(repository)];
  const clis = visibleTools(await discoverTools(repository.main, problems), settings.tools.show_unavailable);

  // If the store is broken, say so and still return the rest of the steering.
  const work = repository.git ? await workSections(taskServices, task).catch(storeFault) : [];
  const skills = skillsSection(readSkills(repository.main, problems));
  const rules = teamRules(repository.main, problems);
  return layOut(
    PREAMBLE,
    [
      rules,
      state,
      ...work,
      ...(repository.git ? [checksSection(taskServices, task && !hasWorktree(task) ? repository.main : root)] : []),
      problemsSection(problems),
      await coreTools(catalog, lacks),
      ownTools(catalog),
      otherServers(catalog),
      skills,
      cliTools(clis),
    ],
    settings.limits.steering_bytes,
  );
}
