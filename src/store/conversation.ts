/** The records of what people and agents say to each other, and of what they merge. Times are epoch milliseconds. */

/** A person's words for the agent of a task. Secrets in its text fields are masked. */
export interface Message {
  id: string;
  task: string;
  text: string;
  /** For a comment on a line: the file, the line's number and its text. */
  path: string | null;
  line: number | null;
  code: string | null;
  /** 1 if the line is one that the task has removed, so that its number is from before the change. */
  isRemoved: 0 | 1;
  /** For a part of a review, the commit that the person was looking at. */
  reviewedCommit: string | null;
  /** For an answer, the question's id. */
  question: string | null;
  author: string;
  createdAt: number;
  deliveredAt: number | null;
  deliveredTo: string | null;
}

export interface Messages {
  add(messages: Message[]): Promise<void>;
  /** Lists a task's messages, oldest first. */
  list(task: string): Promise<Message[]>;
  /** Lists the messages that no agent has got yet, in one task or in all, oldest first. */
  unread(task?: string): Promise<Message[]>;
  /** Marks messages as delivered, and returns the ids of those that nobody else had marked first. */
  deliver(ids: string[], to: string): Promise<string[]>;
}

/** What an agent, or an MCP server during an agent's call, asks a person. */
export interface Question {
  id: string;
  task: string | null;
  text: string;
  options: string[];
  /** If an MCP server asks, the JSON Schema of the form that the answer must fill in, as JSON. Otherwise null. */
  form: string | null;
  caller: string;
  answer: string | null;
  answeredBy: string | null;
  createdAt: number;
  /** A question expires when its task is finished. One that needs a waiting call expires unless that call renews it. */
  expiresAt: number | null;
}

export interface Questions {
  add(question: Question): Promise<void>;
  get(id: string): Promise<Question | undefined>;
  /** Lists the questions that wait for an answer, oldest first. */
  pending(): Promise<Question[]>;
  /** Records the answer, with the message that carries it to the task. Returns false if the question does not wait for one. */
  answer(id: string, answer: string, by: string, message: Message | undefined): Promise<boolean>;
  expire(id: string): Promise<void>;
  /** Moves a question's `expiresAt` to `to`, if it still is `from`. */
  renew(id: string, from: number, to: number): Promise<void>;
}

/** One attempt to merge a task. */
export interface MergeAttempt {
  id: string;
  task: string;
  result: "merged" | "squashed" | "conflict" | "checks";
  /** The task's commit. */
  source: string;
  /** Where a merge moved the target from, and to. */
  fromCommit: string | null;
  toCommit: string | null;
  /** Why it failed. */
  problem: string | null;
  /** Null if policy asked nobody. */
  approvedBy: string | null;
  createdAt: number;
}

export interface MergeAttempts {
  add(attempt: MergeAttempt): Promise<void>;
  /** Lists a task's attempts, oldest first. */
  list(task: string): Promise<MergeAttempt[]>;
}
