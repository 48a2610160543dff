import { diffOf } from "../../../base/files/editing/preview.js";
import { describeProblem } from "../../../base/formats/small-text.js";
import { locateRepository } from "../../../base/git/repository.js";
import { didYouMean } from "../../../base/nearest.js";
import { startedByPortal } from "../../../base/process/ancestry.js";
import { byCodePoint } from "../../../base/text.js";
import type { Host } from "../../../hosts/host.js";
import { HOSTS, hostNamed } from "../../../hosts/hosts.js";
import { maskBroadly, secretsIn } from "../../../policy/secrets/secrets.js";
import { isTrusted } from "../../../policy/trust.js";
import type { Draft } from "../../setup/drafts.js";
import { type InitPlan, planInit, planRemoval } from "../../setup/init.js";
import { howToPutOnPath, toolcribOnPath } from "../../setup/on-path.js";
import { EXIT, print, table, warn } from "../output.js";
import { trust } from "./trust.js";
import { offerToTrySandbox } from "./try-sandbox.js";

export interface InitFlags {
  host?: string[];
  local?: boolean;
  dryRun?: boolean;
  remove?: boolean;
}

const HOST_IDS = HOSTS.map(({ id }) => id);

const verbFor = ({ before, after }: Draft) =>
  before === undefined ? "created" : after === undefined ? "deleted" : "updated";

/**
 * The diff for `--dry-run`. Host files often hold other servers' tokens, so the diff has no context lines, and secrets
 * are masked in the existing lines that `init` rewrites.
 */
function maskedDiff({ file, before, after }: Draft): string {
  const secrets = secretsIn(process.env);
  const diff = diffOf(file, before, after, 0);
  // An added line counts as a rewritten line if its first 12 characters match a removed line.
  const rewritten = [...diff.matchAll(/^-(?!-- )(.+)/gm)].map(([, line = ""]) => line.slice(0, 12));
  return diff.replace(/^[+-](.*)/gm, (line, text: string) =>
    rewritten.some((start) => text.startsWith(start)) ? maskBroadly(line, "", secrets) : line,
  );
}

function printNextSteps({ hosts, byHand }: InitPlan, root: string): void {
  if (hosts.length === 0) print(`\nNo agent host was found in use. Name yours with --host: ${HOST_IDS.join(", ")}.`);
  if (!toolcribOnPath(root)) print(`\ntoolcrib is not on PATH, so no host can start it yet. ${howToPutOnPath()}`);
  if (hosts.length === 0) return;
  print("\ntoolcrib doctor checks the set-up. What each host still needs from you:");
  const rowsOf = (host: Host) =>
    [host.next, ...(byHand.get(host) ?? [])].map((step, index) => ["", index === 0 ? host.title : "", step]);
  print(table(hosts.toSorted((a, b) => byCodePoint(a.title, b.title)).flatMap(rowsOf)));
}

function printProposals({ proposed }: InitPlan, dryRun: boolean | undefined): void {
  if (!proposed || (proposed.file && dryRun)) return;
  const heading = proposed.file
    ? `${proposed.file} proposes this for tasks, from what the repository shows. Look it over:`
    : "The repository suggests these settings for tasks, which ai-workspace.toml does not have:";
  print(`\n${heading}\n${proposed.toml.replace(/^(?=.)/gm, "  ")}`);
}

export async function init(cwd: string, flags: InitFlags): Promise<number> {
  const names = (flags.host ?? []).flatMap((list) => list.split(","));
  const unknown = names.find((name) => !hostNamed(name));
  if (unknown !== undefined) {
    warn(`There is no host "${unknown}".${didYouMean(unknown, HOST_IDS)} The hosts: ${HOST_IDS.join(", ")}.`);
    return EXIT.usage;
  }
  const repository = locateRepository(cwd);
  const hosts = HOSTS.filter((host) => names.some((name) => hostNamed(name) === host));
  // A person who runs `init` at a terminal is setting up their own repository, so it becomes trusted. A run by a script
  // or an agent is no such evidence.
  const byPerson = process.stdin.isTTY && process.stdout.isTTY && !startedByPortal();
  if (byPerson && !flags.remove && !flags.dryRun && !isTrusted(repository)) await trust(cwd, {});
  const plan = await (flags.remove ? planRemoval : planInit)(repository, { hosts, local: flags.local ?? false });
  const { drafts, problems } = plan.wiring;
  const changed = drafts.changed();

  if (changed.length === 0) print("Nothing to change.");
  else if (flags.dryRun) print(`${changed.map(maskedDiff).join("\n")}\n\nThis was a dry run: nothing was written.`);
  else print(table(plan.wiring.save().map((draft) => [verbFor(draft), draft.file])));
  if (flags.dryRun) print([...plan.byHand.values()].flat().join("\n"));
  printProposals(plan, flags.dryRun);
  if (repository.root !== repository.main && !flags.remove) {
    print(
      `\nThis is a linked worktree. Tools and settings are read from ${repository.main}, so changes to them here count once they are merged there.`,
    );
  }
  for (const problem of problems) warn(describeProblem(problem));
  if (!flags.remove && !flags.dryRun) {
    if (!isTrusted(repository))
      print("\nThis repository's own tools, and its set-up for tasks, are held back until you run toolcrib trust.");
    printNextSteps(plan, repository.root);
    await offerToTrySandbox(repository);
  }
  return problems.length > 0 ? EXIT.error : EXIT.ok;
}
