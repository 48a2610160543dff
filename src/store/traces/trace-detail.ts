import { splitOffText } from "../../base/envelope.js";
import { isObject, tryParseJson } from "../../base/formats/json.js";
import type { Trace, TraceDetail } from "../records.js";
import type { Database } from "../tables.js";

/** Adds a failed call's output to the JSON of its result, as `text`. A stored result has no other field of that name. */
export function withOutput(result: string | null, output: string): string | null {
  if (!output) return result;
  const fields = tryParseJson(result ?? "{}");
  return JSON.stringify({ ...(isObject(fields) ? fields : { result: fields }), text: output });
}

/** Takes the output out of a trace's result again, and finds the artifacts that the trace names and that still exist. */
export async function detailOf(db: Database, trace: Trace): Promise<TraceDetail> {
  const { text, rest } = splitOffText(tryParseJson(trace.result ?? "null"));
  const result = text === undefined ? trace.result : JSON.stringify(rest);
  const ids = `${trace.artifactId} ${result}`.match(/\bart_[\da-f]+/g);
  const artifacts = ids
    ? await db.selectFrom("artifacts").select(["id", "name"]).where("id", "in", ids).orderBy("name").execute()
    : [];
  return { ...trace, result: text !== undefined && result === "{}" ? null : result, output: text ?? null, artifacts };
}
