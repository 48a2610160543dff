// What a run's agent has said and done, as lines of JSON.

import { isObject, tryParseJson } from "../../base/formats/json.js";
import type { Usage } from "../../hosts/headless/headless.js";
import { openLog, readLog } from "../processes/log.js";
import { runFolder } from "./record.js";

export interface RunEntry {
  at: number;
  /** A "note" is from the host or from toolcrib, and not from the model. */
  kind: "prompt" | "said" | "tool" | "result" | "note" | "end";
  text: string;
  isError?: boolean;
}

/** Returns the function that adds an entry. Its text must be masked already. */
export function openRunLog(stateFolder: string, task: string): (entry: Omit<RunEntry, "at">) => void {
  const write = openLog(runFolder(stateFolder, task));
  return (entry) => write(`${JSON.stringify({ at: Date.now(), ...entry })}\n`);
}

/** Reads the entries from the byte offset `after`. `end` is the offset to go on from. */
export function readRunLog(stateFolder: string, task: string, after = 0): { entries: RunEntry[]; end: number } {
  const { text, end } = readLog(runFolder(stateFolder, task), after);
  const lines = text.split("\n");
  const unfinished = lines.pop() ?? "";
  // The cast is safe: only `openRunLog` writes these lines.
  const entries = lines.map((line) => tryParseJson(line)).filter(isObject) as unknown as RunEntry[];
  return { entries, end: end - Buffer.byteLength(unfinished) };
}

export function describeUsage({ inputTokens, outputTokens = 0, costUsd }: Usage): string {
  const tokens =
    inputTokens === undefined
      ? []
      : [`${inputTokens.toLocaleString("en")} tokens in, ${outputTokens.toLocaleString("en")} out`];
  return [...tokens, ...(costUsd ? [`$${costUsd.toFixed(costUsd < 0.1 ? 4 : 2)}`] : [])].join(", ");
}
