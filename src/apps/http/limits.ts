import { MIB } from "../../base/text.js";

/** The limits of one HTTP server. docs/http.md lists them too. */
export const LIMITS = {
  bodyBytes: 8 * MIB,
  callsInFlight: 256,
  /** The limit on MCP sessions across all tokens, and also on each token's named sessions. */
  sessions: 1000,
  /** How long an MCP session lasts without a request or an open stream. */
  sessionIdleMs: 24 * 3_600_000,
  /** How long running calls may continue after a shutdown begins. */
  graceMs: 10_000,

  // OAuth's limits, which docs/hosted-assistants.md lists.
  /** The size of a request to an OAuth endpoint, and of a client's metadata document. */
  oauthBodyBytes: 16 * 1024,
  clientDocumentMs: 5000,
  /** How many clients may have registered themselves without being let in, and how long each is kept. */
  unusedClients: 500,
  unusedClientMs: 24 * 3_600_000,
  codeMs: 60_000,
  accessMs: 3_600_000,
  refreshMs: 30 * 24 * 3_600_000,
};
