/** The records of work in progress: tasks, notes and verifications. Times are epoch milliseconds. */

export interface Task {
  id: string;
  title: string;
  /** The title as a name, which no other live task has. */
  slug: string;
  stream: string | null;
  /** The task that it builds on. */
  parent: string | null;
  /** The branch that it merges into. */
  target: string;
  branch: string;
  /** 1 where the branch was made for the task, and so goes with it. */
  ownsBranch: 0 | 1;
  baseCommit: string;
  /** The commit of its base that it last took in. */
  syncedCommit: string | null;
  /** What it last pushed, or the remote's branch held when a rebase replaced those commits. A push may overwrite that, and nothing else. */
  leaseCommit: string | null;
  path: string;
  /** The host that has its worktree, where that is another clone's. `path` is then one at which nothing is. */
  elsewhere: string | null;
  /** 1 where someone else made the worktree, which then outlasts the task. */
  adopted: 0 | 1;
  /** A task is `starting` or `finishing` while `owner` works on its worktree. If that process dies, the next one takes over. */
  status: "starting" | "open" | "finishing" | "finished";
  owner: string | null;
  /** What its last merge moved the target to. */
  mergedCommit: string | null;
  mergedAt: number | null;
  pullRequest: number | null;
  /** The head of its pull request when GitHub merged that, by whatever method. */
  landedCommit: string | null;
  createdAt: number;
}

export interface Tasks {
  add(task: Task): Promise<void>;
  update(id: string, changes: Partial<Omit<Task, "elsewhere">>): Promise<void>;
  /** Makes it this clone's. */
  takeOver(id: string, worktree: Pick<Task, "path" | "adopted">): Promise<void>;
  remove(id: string): Promise<void>;
  get(id: string): Promise<Task | undefined>;
  /** As this process last got it, for while the store is out of reach. */
  lastSeen(id: string): Task | undefined;
  /** Those that are not finished, oldest first. */
  live(): Promise<Task[]>;
  /** The latest merges into a branch, newest first. */
  mergedInto(target: string, limit: number): Promise<Task[]>;
}

export interface Note {
  id: string;
  scope: "task" | "stream" | "repo";
  /** The task's id or the stream's name; empty for the repository. */
  subject: string;
  title: string;
  text: string;
  /** The task in which it was written. */
  task: string | null;
  createdAt: number;
}

/** The notes of a scope, or of one subject in it. */
export type Shelf = Pick<Note, "scope"> & Partial<Pick<Note, "subject">>;

export interface Notes {
  add(note: Note): Promise<void>;
  remove(id: string): Promise<boolean>;
  /** Newest first. Without `scopes`, all. */
  list(scopes?: Shelf[], limit?: number): Promise<Note[]>;
  /** Differs after any process has added or removed a note. */
  version(): Promise<string>;
}

/** The result of running checks on one exact tree. */
export interface Stamp {
  id: string;
  /** `merge` is the verification of a merged result. `check` is of one check, and its `tree` a hash of the files covered. */
  kind: "verify" | "merge" | "review" | "check";
  tree: string;
  /** A hash of the commands. */
  checks: string;
  passed: 0 | 1;
  summary: string;
  task: string | null;
  artifactId: string;
  /** How each command ended, as JSON. */
  results: string | null;
  createdAt: number;
}

export interface Stamps {
  add(stamp: Stamp): Promise<void>;
  latest(filter: Partial<Pick<Stamp, "kind" | "tree" | "checks">> & { task?: string }): Promise<Stamp | undefined>;
}
