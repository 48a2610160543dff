// What a person is shown of a merge before they approve it.

import { listChanges } from "../../base/git/changes.js";
import { encryptedFiles, encryptedNote } from "../../base/git/encrypted.js";
import type { Check } from "../../base/settings/checks.js";
import { listPaths, plural } from "../../base/text.js";
import type { Delivery } from "../../store/approval-records.js";
import type { Task } from "../../store/work.js";
import { deliveryOf, describeDelivery } from "../review/delivery.js";
import { mainGit, type TaskServices } from "../services.js";
import { squashedInto } from "../squashes.js";
import { requireTarget } from "./deliver.js";
import { upstreamCommits } from "./upstream.js";

async function deliveryOnto(services: TaskServices, task: Task, tip: string, head: string, checks: Check[]) {
  const present = [tip, ...(await squashedInto(services, task, tip))];
  return deliveryOf(services, { kind: "merge", into: task.target, to: head }, present, checks);
}

/** What merging `head` would add to the task's target. */
export async function mergeDelivery(
  services: TaskServices,
  task: Task,
  head: string,
  checks: Check[],
): Promise<Delivery> {
  return deliveryOnto(services, task, await requireTarget(services, task), head, checks);
}

/** A merge's delivery, in which the commits that come from the upstream are marked, and its text. */
export async function previewMerge(services: TaskServices, task: Task, head: string, checks: Check[], squash: boolean) {
  const git = mainGit(services);
  const tip = await requireTarget(services, task);
  const delivery = await deliveryOnto(services, task, tip, head, checks);
  const notes: string[] = [];
  const present = [tip];
  for (const { branch, commit } of await upstreamCommits(git, task.target, tip, head)) {
    const ids = (await git.output(["rev-list", commit, "--not", ...present, "--"])).split("\n").filter(Boolean);
    if (ids.length === 0) continue;
    present.push(commit);
    delivery.commits = delivery.commits.map((line) =>
      line.replace(/^\w+/, (short) =>
        ids.some((id) => id.startsWith(short)) ? `${short} (already on ${branch})` : short,
      ),
    );
    notes.push(
      `${task.target} lacks ${plural(ids.length, "commit")} of ${branch} that this task builds on. That work lands too${squash ? ", and is not squashed" : ""}.`,
    );
  }
  const { from, to } = delivery;
  const binary = (await listChanges(git, from, to)).filter(({ added }) => added === null);
  const encrypted = await encryptedFiles(
    git,
    binary.map(({ path }) => path),
  );
  if (encrypted.length > 0) notes.push(`${listPaths(encrypted)}: ${encryptedNote(`git diff ${from} ${to}`)}`);
  return { delivery, text: [await describeDelivery(services, delivery), ...notes].join("\n\n") };
}
