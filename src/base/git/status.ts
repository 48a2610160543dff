import { existsSync } from "node:fs";
import { join } from "node:path";
import { isTemporary } from "../files/atomic.js";
import { type Git, gitFile, resolveCommit } from "./git.js";
import { usesReftable } from "./main-checkout.js";

export interface ChangedFile {
  path: string;
  status: "modified" | "added" | "deleted" | "renamed" | "untracked" | "conflicted";
  /** Present when some of the change is in the index. */
  staged?: true;
  /** The earlier path of a renamed file. */
  from?: string;
}

export interface GitStatus {
  /** Null on a detached HEAD. */
  branch: string | null;
  /** Null before the first commit. */
  head: string | null;
  upstream?: string;
  ahead?: number;
  behind?: number;
  /** An unfinished operation, such as "rebase" while git waits for `git rebase --continue`. */
  inProgress?: string;
  clean: boolean;
  files: ChangedFile[];
}

/** Maps a file or a ref in the git folder to the operation that is in progress while it exists. */
const OPERATIONS = {
  "rebase-merge": "rebase",
  "rebase-apply/applying": "am",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
};

/** These are refs, so they are files only where git keeps refs in files. */
const OPERATION_REFS = ["CHERRY_PICK_HEAD", "REVERT_HEAD"];

export async function operationInProgress(git: Git): Promise<{ inProgress?: string }> {
  const dir = gitFile(git, "");
  for (const [name, inProgress] of Object.entries(OPERATIONS)) {
    const mustAsk = OPERATION_REFS.includes(name) && usesReftable(dir);
    if (mustAsk ? await resolveCommit(git, name) : existsSync(join(dir, name))) return { inProgress };
  }
  return {};
}

/** How many fields come before the path in each kind of porcelain v2 record. */
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, "2": 9, u: 10, "?": 1 };

function statusOf(kind: string, letters: string): ChangedFile["status"] {
  if (kind === "?") return "untracked";
  if (kind === "u") return "conflicted";
  if (letters.includes("D")) return "deleted";
  if (kind === "2") return "renamed";
  return letters.includes("A") ? "added" : "modified";
}

export async function readStatus(
  git: Git,
  pathspecs: string[] = [],
  untracked: "all" | "normal" = "all",
): Promise<GitStatus> {
  const args = ["status", "--porcelain=v2", "--branch", "-z", `--untracked-files=${untracked}`, "--", ...pathspecs];
  const records = (await git.output(args)).split("\0").values();
  const headers = new Map<string, string>();
  const files: ChangedFile[] = [];
  for (const record of records) {
    const fields = record.split(" ");
    const [kind = "", second = ""] = fields;
    if (kind === "#") headers.set(second, fields.slice(2).join(" "));
    const before = FIELDS_BEFORE_PATH[kind];
    if (before === undefined) continue;
    const file: ChangedFile = { path: fields.slice(before).join(" "), status: statusOf(kind, second) };
    if (kind === "?" && isTemporary(file.path)) continue;
    if ((kind === "1" || kind === "2") && second[0] !== ".") file.staged = true;
    if (kind === "2") file.from = records.next().value;
    files.push(file);
  }
  const branch = headers.get("branch.head");
  const head = headers.get("branch.oid");
  // The header looks like "+2 -1".
  const [ahead, behind] = headers.get("branch.ab")?.match(/\d+/g)?.map(Number) ?? [];
  return {
    branch: branch && branch !== "(detached)" ? branch : null,
    head: head && head !== "(initial)" ? head : null,
    ...(headers.has("branch.upstream") && { upstream: headers.get("branch.upstream"), ahead, behind }),
    ...(await operationInProgress(git)),
    clean: files.length === 0,
    files,
  };
}
