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
};
