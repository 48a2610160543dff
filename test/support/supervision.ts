import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKED, withTasks } from "./tasks.js";

/** A repository with checks, and what a person uses to look at it. */
export async function supervised(settings = CHECKED, files = {}) {
  const repository = await withTasks(settings, files);
  const json = async (...args) => JSON.parse((await repository.cli(...args, "--json")).stdout);
  const statusOf = async ({ taskSession }) =>
    (await repository.ok("task.list")).tasks.find((task) => task.taskSession === taskSession);
  return { ...repository, json, statusOf, needsOf: async (task) => (await statusOf(task)).needs };
}

export const writeIn = (task, path, content) => writeFileSync(join(task.path, path), content);
