/** The records of work in progress: tasks, notes and verifications. Times are epoch milliseconds. */

export interface Task {
  id: string;
  title: string;
  /** The title in a form fit for names, such as `round-totals`. It is unique among unfinished tasks. */
  slug: string;
  stream: string | null;
  /** The id of the task that this task builds on. */
  parent: string | null;
  /** The branch that the task merges into. */
  target: string;
  branch: string;
  /** 1 if the branch was created for the task, and so may be deleted with it. */
  ownsBranch: 0 | 1;
  baseCommit: string;
  /** The commit of the task's base that the task was last synced with. */
  syncedCommit: string | null;
  /**
   * The only commit that a force push may overwrite on the remote: the one that the task last pushed, or the one that
   * the remote branch had when a rebase rewrote it.
   */
  leaseCommit: string | null;
  path: string;
  /**
   * The hostname of the clone that has the task's worktree, or null for this clone. If it is set, `path` does not
   * exist.
   */
  elsewhere: string | null;
  /** 1 if someone else created the worktree, which is then kept when the task ends. */
  adopted: 0 | 1;
  /**
   * A task is `starting` or `finishing` while the process `owner` works on its worktree. If that process dies, another
   * takes over.
   */
  status: "starting" | "open" | "finishing" | "finished";
  owner: string | null;
  /** The commit that the task's last merge moved the target branch to. */
  mergedCommit: string | null;
  mergedAt: number | null;
  pullRequest: number | null;
  /** The head commit of the task's pull request when GitHub merged it, whether by merge, squash or rebase. */
  landedCommit: string | null;
  createdAt: number;
}

export interface Tasks {
  add(task: Task): Promise<void>;
  update(id: string, changes: Partial<Omit<Task, "elsewhere">>): Promise<void>;
  /** Assigns the task to this clone, with the given worktree. */
  takeOver(id: string, worktree: Pick<Task, "path" | "adopted">): Promise<void>;
  remove(id: string): Promise<void>;
  get(id: string): Promise<Task | undefined>;
  /**
   * Returns an open task as `get` last returned it in this process. It is a fallback for when the store is unreachable.
   */
  lastSeen(idSlugOrBranch: string): Task | undefined;
  /** Finds the newest finished task with this id, slug or branch, or whose id starts with `name`. */
  findFinished(name: string): Promise<Task | undefined>;
  /** Lists the unfinished tasks, oldest first. */
  live(): Promise<Task[]>;
  /** Lists the finished tasks, the latest first. */
  finished(limit: number): Promise<Task[]>;
  /** Lists the tasks that were last merged into the branch `target`, newest first. */
  mergedInto(target: string, limit: number): Promise<Task[]>;
  /** Lists the tasks that were started from the task `parent`, finished ones too. */
  childrenOf(parent: string): Promise<Task[]>;
}

export interface Note {
  id: string;
  scope: "task" | "stream" | "repo";
  /** What the note is about: a task's id, a stream's name, or "" for the repository. */
  subject: string;
  title: string;
  text: string;
  /** The task in which the note was written. */
  task: string | null;
  createdAt: number;
}

/** Selects the notes of a scope, or of one subject in that scope. */
export type NoteScope = Pick<Note, "scope"> & Partial<Pick<Note, "subject">>;

export interface Notes {
  add(note: Note): Promise<void>;
  remove(id: string): Promise<boolean>;
  /** Lists the notes in `scopes`, or all notes if it is omitted, newest first. */
  list(scopes?: NoteScope[], limit?: number): Promise<Note[]>;
  /** Returns a value that changes whenever any process adds or removes a note. */
  version(): Promise<string>;
}

/** The result of running checks on one exact tree. */
export interface Stamp {
  id: string;
  /**
   * `merge` is the verification of a merged result. `check` is the result of a single check, and its `tree` is then a
   * hash of the files that the check covers.
   */
  kind: "verify" | "merge" | "review" | "check";
  tree: string;
  /** A hash of the commands that were run. */
  checks: string;
  passed: 0 | 1;
  /** 1 if the checks could see nothing but `tree` and what setup makes. Only such a pass counts for a merge. */
  isClean: 0 | 1;
  summary: string;
  task: string | null;
  artifactId: string;
  /** How each command ended, as JSON. */
  results: string | null;
  createdAt: number;
}

export interface Stamps {
  add(stamp: Stamp): Promise<void>;
  latest(
    filter: Partial<Pick<Stamp, "kind" | "tree" | "checks" | "isClean">> & { task?: string },
  ): Promise<Stamp | undefined>;
}
