import { maskSecrets } from "../policy/secrets.js";
import type { Result } from "../system/envelope.js";
import { mapStrings } from "../system/json.js";
import type { Call } from "./call.js";

/** A model must see a file as it is in order to edit it. An artifact was masked when it was stored, and so was each result of a batch. */
const VERBATIM = new Set(["fs.read", "fs.search", "artifact.read", "batch"]);

export function masked(result: Result, { tool, secrets }: Call): Result {
  if (VERBATIM.has(tool) && result.status === "ok") return result;
  // Masking changes text alone, never the shape.
  return mapStrings(result, (text) => maskSecrets(text, secrets)) as Result;
}
