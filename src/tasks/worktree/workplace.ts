import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { namesIn } from "../../base/files/paths.js";
import { sha256 } from "../../base/hash.js";
import { inheritedEnvironment } from "../../base/process/environment.js";
import { fillTemplate, portsNamedIn } from "../../base/settings/templates.js";
import { Processes } from "../processes/processes.js";
import type { TaskServices, Workplace } from "../services.js";
import { asciiSlugOf } from "../slug.js";
import { holdPorts, releasePorts } from "./ports.js";
import { pythonVariables } from "./python.js";

/** The folder for a workplace's machine-local state: its ports, its processes and their logs. */
export const folderOf = ({ stateFolder }: Pick<TaskServices, "stateFolder">, { id, path }: Workplace): string =>
  join(stateFolder, "workplaces", id ?? sha256(path).slice(0, 12));

export const processesFolderOf = (services: TaskServices, workplace: Workplace): string =>
  join(folderOf(services, workplace), "processes");

export const processesOf = (services: TaskServices, workplace: Workplace): Processes =>
  new Processes(processesFolderOf(services, workplace), services.locks);

/** The workplace's ports, which are claimed on first use. A checkout without an `id` has none. */
export async function portsOf(services: TaskServices, workplace: Workplace): Promise<number[]> {
  const { ports, env } = services.settings.tasks;
  const count = Math.max(ports, portsNamedIn(Object.values(env)));
  return workplace.id ? holdPorts(services, folderOf(services, workplace), count) : [];
}

/** Returns a function that fills a task's placeholders into a template. Outside a task, it changes nothing. */
export function templateFillerFor(
  services: TaskServices,
  workplace: Workplace,
  ports: number[],
): (template: string, earlier?: NodeJS.ProcessEnv) => string {
  if (workplace.id === undefined) return (template) => template;
  const { id, branch, path } = workplace;
  const slug = asciiSlugOf(workplace);
  const facts = { id, slug, snake_slug: slug.replaceAll("-", "_"), branch, path, main: services.repository.main };
  return (template, earlier) =>
    fillTemplate(template, facts, { ports, env: { ...inheritedEnvironment(), ...earlier } });
}

/** The environment variables that are added for every command that runs in the workplace. */
export async function environmentOf(services: TaskServices, workplace: Workplace): Promise<NodeJS.ProcessEnv> {
  const { repository, settings } = services;
  const python = pythonVariables(repository.main, workplace.path);
  if (!workplace.id) return python;
  const ports = await portsOf(services, workplace);
  const fill = templateFillerFor(services, workplace, ports);
  const variables: NodeJS.ProcessEnv = {
    ...python,
    TOOLCRIB_TASK: workplace.id,
    TOOLCRIB_MAIN_CHECKOUT: repository.main,
    ...Object.fromEntries(ports.map((port, index) => [`TOOLCRIB_PORT${index > 0 ? index + 1 : ""}`, String(port)])),
  };
  for (const [name, template] of Object.entries(settings.tasks.env)) variables[name] = fill(template, variables);
  return variables;
}

/** Marks the workplace as in use by a person's host, for as long as this portal is open. */
export function markInUse(services: TaskServices, workplace: Workplace): void {
  writeAtomically(join(folderOf(services, workplace), "hosts", services.locks.presence()), "");
}

export function markUnused(services: TaskServices, task: string): void {
  rmSync(join(services.stateFolder, "workplaces", task, "hosts", services.locks.presence()), { force: true });
}

export const isInUse = (services: TaskServices, workplace: Workplace): boolean =>
  namesIn(join(folderOf(services, workplace), "hosts")).some((presence) => services.locks.isPresent(presence));

/** Stops the workplace's processes, releases its ports, and deletes its state folder. */
export async function releaseWorkplace(services: TaskServices, workplace: Workplace): Promise<void> {
  await processesOf(services, workplace).stopAll();
  releasePorts(folderOf(services, workplace));
  rmSync(folderOf(services, workplace), { recursive: true, force: true, maxRetries: 3 });
}
