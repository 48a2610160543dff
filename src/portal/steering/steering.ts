import { toToolError } from "../../base/errors.js";
import { clip } from "../../base/text.js";
import { discoverTools, toShow } from "../../catalog/discovery/discover.js";
import { validInput } from "../../catalog/schema/validate.js";
import { readSkills } from "../../catalog/skills.js";
import { hasWorktree } from "../../tasks/lookup.js";
import { Call } from "../call.js";
import { createContext } from "../context/context.js";
import { useLoginShell } from "../context/login-shell.js";
import type { Services } from "../context/services.js";
import { forgottenDatabase } from "../context/team-store.js";
import { pickCheckout } from "../resolve/checkout.js";
import { currentCatalog } from "../resolve/find-tool.js";
import { GET_STEERING } from "../surface.js";
import { layOut, type Section } from "./layout.js";
import { PREAMBLE } from "./rules.js";
import { cliTools, coreTools, otherServers, ownTools, problemsToMend, repositoryState, teamRules } from "./sections.js";
import { checksSection, skillsSection, workSections } from "./work.js";

function storeFault(error: unknown): Section[] {
  const { code, message, next } = toToolError(error);
  const lines = code === "UNAVAILABLE" || code === "CONFIG_ERROR" ? [clip(`${message} ${next}`, 500)] : [];
  return [{ title: "Store", lines, floor: 550, rank: 0, more: () => "" }];
}

export async function buildSteering(services: Services, raw: unknown): Promise<string> {
  const { taskSession } = validInput(GET_STEERING, raw);
  const { repository } = services;
  const { checkout, task } = await pickCheckout(services, typeof taskSession === "string" ? taskSession : undefined);
  const { root } = checkout;
  const loaded = await services.settings();
  await useLoginShell(services, loaded.settings, false);
  const [catalog, state] = await Promise.all([
    currentCatalog(services, { thorough: true }),
    repositoryState(root, repository.git !== undefined, task),
  ]);
  const problems = [...loaded.problems, ...catalog.problems, ...forgottenDatabase(repository)];
  const clis = toShow(await discoverTools(repository.main, problems), loaded.settings.tools.show_unavailable);
  const { workshop, lacks } = createContext(services, new Call("steering"), {
    checkout,
    task,
    settings: loaded.settings,
  });
  // With the store out of order there is still steering to give.
  const work = repository.git ? await workSections(workshop, task).catch(storeFault) : [];
  const skills = skillsSection(readSkills(repository.main, problems));
  const rules = teamRules(repository.main, problems);
  return layOut(
    PREAMBLE,
    [
      rules,
      state,
      ...work,
      ...(repository.git ? [checksSection(workshop, task && !hasWorktree(task) ? repository.main : root)] : []),
      problemsToMend(problems),
      await coreTools(catalog, lacks),
      ownTools(catalog),
      otherServers(catalog),
      skills,
      cliTools(clis),
    ],
    loaded.settings.limits.steering_bytes,
  );
}
