import { userInfo } from "node:os";
import { ToolError } from "../../base/errors.js";
import { checkBranchName } from "../../base/git/branches.js";
import { fillTemplate } from "../../base/settings/templates.js";
import type { Task } from "../../store/work.js";
import type { Branches } from "../branches.js";
import { mainGit, type TaskServices } from "../services.js";
import { slugOf } from "../slug.js";

/** A ticket id in a title: ENG-123, or the number in #123. Names such as UTF-8 and SHA-256 are not tickets. */
const TICKET = /\b(?!(?:UTF|SHA|AES|ISO|RFC|TLS|CVE|GPT)-)[A-Z][A-Z\d]+-\d+\b|(?<=#)\d+\b/;

async function userName(services: TaskServices): Promise<string> {
  const email = (await mainGit(services).attempt(["config", "user.email"])).stdout.text;
  // Take the part before "@". GitHub's no-reply addresses also have a number first, as in 123+name@….
  return slugOf(email.replace(/^\d+\+|@.*/gs, "") || userInfo().username, "user");
}

/**
 * Returns a function that turns a slug into a branch name, by the `[tasks] branch` pattern. A placeholder without a
 * value is dropped together with its separator.
 */
async function branchNamer(services: TaskServices, { id, title, stream }: Draft): Promise<(slug: string) => string> {
  const pattern = services.settings.tasks.branch;
  const facts = {
    id: id.slice(-6),
    user: /user/i.test(pattern) ? await userName(services) : "",
    stream: stream ?? "",
    ticket: TICKET.exec(title)?.[0] ?? "",
    date: new Date().toISOString().slice(0, 10),
  };
  const repeated = /ticket/i.test(pattern) && facts.ticket ? new RegExp(`^${facts.ticket}-`, "i") : "";
  return (slug) =>
    fillTemplate(pattern, { ...facts, slug: slug.replace(repeated, "") })
      .replace(/[-_]*\/[-_/]*/g, "/")
      .replace(/([-_])[-_]+/g, "$1")
      .replace(/^[-_/]+|[-_/]+$/g, "");
}

export type Draft = Pick<
  Task,
  "id" | "title" | "stream" | "parent" | "target" | "baseCommit" | "syncedCommit" | "path" | "adopted"
>;

/** Picks a free slug and branch and stores the task, all under one lock, so that tasks with the same title differ. */
export async function reserveTask(
  services: TaskServices,
  draft: Draft,
  named: string | undefined,
  { local, fetched }: Branches,
): Promise<Task> {
  const { store, locks, signal } = services;
  const branchFor = await branchNamer(services, draft);
  const wanted = slugOf(draft.title);
  await checkBranchName(mainGit(services), named ?? branchFor(wanted));
  const choose = async (): Promise<Task> => {
    const live = await store.tasks.live();
    const holder = live.find(({ branch, path }) => branch === named || path === draft.path);
    if (holder)
      throw new ToolError("CONFLICT", `The task ${holder.id} is on ${holder.branch}.`, {
        next: `Carry on with it: task.resume {"id":"${holder.id}"}.`,
      });
    const isTaken = (name: string) =>
      local.has(name) || fetched.has(name) || live.some(({ branch }) => branch === name);
    let slug = wanted;
    let branch = named ?? branchFor(wanted);
    for (let count = 2; live.some((task) => task.slug === slug) || (!named && isTaken(branch)); count++) {
      slug = `${wanted}-${count}`;
      branch = named ?? (branchFor(slug) === branchFor(wanted) ? `${branchFor(wanted)}-${count}` : branchFor(slug));
    }
    const task: Task = {
      ...draft,
      slug,
      branch,
      ownsBranch: local.has(branch) || draft.adopted ? 0 : 1,
      elsewhere: null,
      leaseCommit: null,
      status: "starting",
      owner: locks.presence(),
      mergedCommit: null,
      mergedAt: null,
      pullRequest: null,
      landedCommit: null,
      createdAt: Date.now(),
    };
    await store.tasks.add(task);
    return task;
  };
  return store.hold("tasks", choose, signal);
}
