/** The stored records for HTTP access: tokens, and the addresses of running consoles. */

export type Role = "agent" | "approver";

export interface Token {
  name: string;
  role: Role;
  /** The token's SHA-256, in hex. The token itself is never stored. */
  hash: string;
  createdAt: number;
  /** The id of the OAuth client that has this token. Tokens from `token create` have none of the fields from here on. */
  client?: string | null;
  /** The address of the server that it works at. */
  audience?: string | null;
  /** The name of the approver who consented. */
  approvedBy?: string | null;
  /** When it ends, unless the client refreshes it. */
  expiresAt?: number | null;
}

export interface Tokens {
  /** Adds a token. Returns false if its name is already taken. */
  add(token: Token): Promise<boolean>;
  byHash(hash: string): Promise<Token | undefined>;
  /** Lists the tokens, oldest first. */
  list(): Promise<Token[]>;
  remove(name: string): Promise<boolean>;
}

export interface Consoles {
  /**
   * Records that this process serves a console at `url` until it ends. `isPublic` means other machines can reach it.
   */
  announce(url: string, isPublic: boolean): Promise<void>;
  /** The address of a running console: the latest on this machine, or else a public one. */
  find(): Promise<string | undefined>;
}
