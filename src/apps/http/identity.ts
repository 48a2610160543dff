import type { Role } from "../../store/access.js";

/** Whose token a request carries. */
export interface Identity {
  /** The token's name. Absent for the key of `toolcrib console`, which stands for this process's user. */
  name?: string;
  role: Role;
}

/** What the routes behind the token check can rely on. `closing` aborts when the server starts to shut down. */
export type Authenticated = { Variables: { identity: Identity; closing: AbortSignal } };
