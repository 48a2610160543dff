/** The records of the ways in over HTTP. */

export type Role = "agent" | "approver";

export interface Token {
  name: string;
  role: Role;
  /** SHA-256, in hex. The token itself is kept nowhere. */
  hash: string;
  createdAt: number;
}

export interface Tokens {
  /** False if its name is taken. */
  add(token: Token): Promise<boolean>;
  byHash(hash: string): Promise<Token | undefined>;
  /** Oldest first. */
  list(): Promise<Token[]>;
  remove(name: string): Promise<boolean>;
}

export interface Consoles {
  /** Says that this process serves a console at `url`, until it ends. `isPublic` is for one that other machines reach. */
  announce(url: string, isPublic: boolean): Promise<void>;
  /** The address of a running console: the latest on this machine, or else a public one. */
  find(): Promise<string | undefined>;
}
