import { MIB } from "../../base/text.js";

/** What one server takes on. docs/http.md states these. */
export const LIMITS = {
  bodyBytes: 8 * MIB,
  callsInFlight: 256,
  /** MCP sessions in all, and named sessions for each token. */
  sessions: 1000,
  /** How long an MCP session lasts without a request or an open stream. */
  sessionIdleMs: 24 * 3_600_000,
  /** How long calls may go on once a shutdown has begun. */
  graceMs: 10_000,
};
