import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { namesIn } from "../../base/files/paths.js";
import { sha256 } from "../../base/hash.js";
import { inheritedEnvironment } from "../../base/process/environment.js";
import { fillTemplate, portsNamedIn } from "../../base/settings/templates.js";
import type { Task } from "../../store/work.js";
import { Processes } from "../processes/processes.js";
import type { Workshop } from "../services.js";
import { holdPorts, releasePorts } from "./ports.js";
import { pythonVariables } from "./python.js";

/** A checkout in which commands run. With an id it has ports and variables of its own: a task, or a throwaway worktree. */
export type Workplace = Pick<Task, "id" | "slug" | "branch" | "path"> | { id?: undefined; path: string };

/** Holds what this machine alone knows of it: its ports, its processes and their logs. */
export const folderOf = ({ stateFolder }: Pick<Workshop, "stateFolder">, { id, path }: Workplace): string =>
  join(stateFolder, "workplaces", id ?? sha256(path).slice(0, 12));

export const processesOf = (workshop: Workshop, place: Workplace): Processes =>
  new Processes(join(folderOf(workshop, place), "processes"), workshop.locks);

export async function portsOf(workshop: Workshop, place: Workplace): Promise<number[]> {
  const { ports, env } = workshop.settings.tasks;
  const count = Math.max(ports, portsNamedIn(Object.values(env)));
  return place.id ? holdPorts(workshop, folderOf(workshop, place), count) : [];
}

/** The function that fills in a task's placeholders. Outside a task it changes nothing. */
export function fillerFor(
  workshop: Workshop,
  place: Workplace,
  ports: number[],
): (template: string, earlier?: NodeJS.ProcessEnv) => string {
  if (place.id === undefined) return (template) => template;
  const { id, slug, branch, path } = place;
  const facts = { id, slug, snake_slug: slug.replaceAll("-", "_"), branch, path, main: workshop.repository.main };
  return (template, earlier) =>
    fillTemplate(template, facts, { ports, env: { ...inheritedEnvironment(), ...earlier } });
}

/** The variables that everything run there is given. */
export async function environmentOf(workshop: Workshop, place: Workplace): Promise<NodeJS.ProcessEnv> {
  const { repository, settings } = workshop;
  const python = pythonVariables(repository.main, place.path);
  if (!place.id) return python;
  const ports = await portsOf(workshop, place);
  const fill = fillerFor(workshop, place, ports);
  const variables: NodeJS.ProcessEnv = {
    ...python,
    TOOLCRIB_TASK: place.id,
    TOOLCRIB_MAIN_CHECKOUT: repository.main,
    ...Object.fromEntries(ports.map((port, index) => [`TOOLCRIB_PORT${index > 0 ? index + 1 : ""}`, String(port)])),
  };
  for (const [name, template] of Object.entries(settings.tasks.env)) variables[name] = fill(template, variables);
  return variables;
}

/** Marks it as one that a person's host is running in, for as long as this portal is open. */
export function attend(workshop: Workshop, place: Workplace): void {
  writeAtomically(join(folderOf(workshop, place), "hosts", workshop.locks.presence()), "");
}

export const isAttended = (workshop: Workshop, place: Workplace): boolean =>
  namesIn(join(folderOf(workshop, place), "hosts")).some((presence) => workshop.locks.isPresent(presence));

/** Ends its processes, and gives its ports back. */
export async function vacate(workshop: Workshop, place: Workplace): Promise<void> {
  await processesOf(workshop, place).stopAll();
  releasePorts(folderOf(workshop, place));
  rmSync(folderOf(workshop, place), { recursive: true, force: true, maxRetries: 3 });
}
