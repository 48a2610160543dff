import type { Result } from "../base/envelope.js";
import type { JsonObject } from "../base/formats/json.js";

/** The commits that a merge or a push would deliver, and what is known about them. */
export interface Delivery {
  kind: "merge" | "push";
  /** The branch of a merge, or the remote of a push. */
  into: string;
  /** The change is the difference between these two. `from` is the empty tree if the destination has no history in common. */
  from: string;
  to: string;
  /** The newest commits, each as its short id and its subject. */
  commits: string[];
  totalCommits: number;
  checks: {
    command: string;
    result: "passed" | "failed" | "never ran";
    artifactId?: string;
    /** How a check that failed has ended on the base, if that is known. */
    onBase?: "passed" | "failed";
  }[];
  /** The changed files that say what the checks are, such as package.json with other scripts. */
  checksChangedIn: string[];
}

/** A request for a person's approval, and their answer. Secrets in its text fields are masked. */
export interface Approval {
  id: string;
  /** A hash of everything that the answer applies to, so that a changed call needs a new approval. */
  fingerprint: string;
  /** A hash of what is asked for, whatever state that is in. A newer request for the same supersedes this one. */
  subject: string;
  /** The question, in plain words. */
  title: string;
  tool: string;
  effect: string;
  task: string | null;
  root: string;
  caller: string;
  reason: string;
  preview: string;
  /** What a standing grant (a lasting approval) would allow. Null if the call can be approved only once. */
  standing: {
    keys: string[];
    covers: string[];
    /** For each key, where any yes is remembered, or null if only a standing grant covers it. */
    lasts?: ("here" | "everywhere" | null)[];
  } | null;
  details: {
    /** Hashes of the keys of the rulings that ask. */
    keys?: string[];
    delivery?: Delivery | undefined;
    /** The call's input, if a yes is to run the call without waiting for its caller to repeat it. */
    input?: JsonObject | undefined;
  };
  /**
   * A request is "covered" if a standing grant was made for it while it waited. One that a yes has started is "running", and
   * then "ran" until its caller has fetched the result.
   */
  status: "pending" | "approved" | "denied" | "used" | "superseded" | "covered" | "running" | "ran";
  /** How the call ended, if a yes started it. */
  result: Result | null;
  decidedBy: string | null;
  decidedAt: number | null;
  /** The person's reason for denying the request. */
  note: string | null;
  /** The hostname of the clone that asked, or null if this clone asked. */
  elsewhere: string | null;
  /** The scope of a standing grant that was given from another clone. The clone that asked has yet to save that grant. */
  scope: "task" | "always" | null;
  createdAt: number;
  expiresAt: number;
}

export type ApprovalChanges = Partial<
  Pick<Approval, "status" | "result" | "decidedBy" | "decidedAt" | "note" | "scope" | "expiresAt">
>;

export interface Approvals {
  /**
   * Returns the request with the same fingerprint that is still in force. If there is none, adds `request` as pending, in place
   * of any on the same subject that has not run. With `despiteDenial`, a denied one is passed over, and stays in force.
   */
  open(
    request: Omit<Approval, Exclude<keyof ApprovalChanges, "expiresAt"> | "elsewhere">,
    options?: { despiteDenial: boolean },
  ): Promise<{ approval: Approval; created: boolean }>;
  /** Marks an approved request as used. Returns true for only one caller, and never if it has expired. */
  use(id: string): Promise<boolean>;
  /** Changes a request if it has one of these statuses and has not expired. Returns whether it did. */
  change(id: string, statuses: Approval["status"][], changes: ApprovalChanges): Promise<boolean>;
  get(id: string): Promise<Approval | undefined>;
  /** Lists the requests that wait for an answer, oldest first. A request expires when its task is finished. */
  pending(): Promise<Approval[]>;
  /** Lists this clone's denials that are still in force in the checkout at `root`. */
  denials(root: string): Promise<Approval[]>;
  /** Lists a task's latest requests to call these tools, newest first. */
  ofTask(task: string, tools: string[]): Promise<Approval[]>;
}
