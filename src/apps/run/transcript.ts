// Turns what a host prints during one turn into entries of the run's log, and keeps what the turn's outcome rests on.

import { stripVTControlCharacters } from "node:util";
import { isObject, tryParseJson } from "../../base/formats/json.js";
import { clip } from "../../base/text.js";
import { at, type Headless, type HostEvent, type Usage } from "../../hosts/headless/headless.js";
import { headAndTail } from "../../portal/results/fit.js";
import type { RunEntry } from "../../tasks/runs/log.js";

const MAX_BYTES = { prompt: 8000, said: 20_000, tool: 1000, result: 2000, note: 1000, end: 2000 };
const MAX_NOTES = 200;
/** The line that toolcrib's hook puts before a command. */
const REWRITE = /^.* sandboxed \S+(; exit\n|$)/;

/** A tool's input in short: its command or its path, if it has one. */
function gistOf(input: unknown, mask: (text: string) => string): string {
  const gist = [input, ...["command", "file_path", "filePath", "path"].map((key) => at(input, key))].find(
    (value) => typeof value === "string",
  );
  // Mask each string first, because JSON's escapes would disguise a secret.
  const masked = (_key: string, value: unknown) => (typeof value === "string" ? mask(value) : value);
  return gist?.replace(REWRITE, "") ?? JSON.stringify(input, masked) ?? "";
}

export class Transcript {
  summary: string | undefined;
  failure: string | undefined;
  isDone = false;
  /** The last lines that were not the model's, which may say why the host failed. */
  readonly lastNotes: string[] = [];
  #said = "";
  #notes = 0;

  constructor(
    private readonly headless: Headless,
    readonly usage: Usage,
    private readonly mask: (text: string) => string,
    private readonly write: (entry: Omit<RunEntry, "at">) => void,
  ) {}

  log(kind: RunEntry["kind"], text: string, isError = false): string {
    const masked = this.mask(stripVTControlCharacters(text)).trim();
    const shown =
      Buffer.byteLength(masked) > MAX_BYTES[kind] ? headAndTail(masked, MAX_BYTES[kind], () => "…") : masked;
    if (shown || isError) this.write({ kind, text: shown, ...(isError && { isError }) });
    return shown;
  }

  note(text: string): void {
    if (!text.trim() || this.headless.routine?.test(text.trim())) return;
    const shown = ++this.#notes > MAX_NOTES ? clip(this.mask(text), MAX_BYTES.note) : this.log("note", text);
    this.lastNotes.splice(0, this.lastNotes.push(shown) - 3);
  }

  /** A message can come in parts. It is masked and written only once it is whole. */
  flush(): void {
    if (this.#said.trim()) this.summary = this.log("said", this.#said);
    this.#said = "";
  }

  /** A line that toolcrib does not know is kept as it is. */
  parse(line: string): HostEvent[] {
    const json = tryParseJson(line);
    return (isObject(json) ? this.headless.read(json) : undefined) ?? [{ kind: "note", text: line }];
  }

  take(event: HostEvent): void {
    if (event.kind === "said") this.#said += event.text;
    if (event.kind !== "said" || !event.isPart) this.flush();
    if (event.kind === "tool") this.log("tool", `${event.name} ${gistOf(event.input, this.mask)}`);
    if (event.kind === "result") this.log("result", event.text, event.isError);
    if (event.kind === "note") this.note(event.text);
    if (event.kind === "failed") this.failure = clip(this.mask(event.text), MAX_BYTES.note);
    // A host can fail after it has finished an answer, and still exit with 0.
    if (event.kind === "done" || event.kind === "failed") this.isDone = event.kind === "done";
    if (event.kind === "usage") this.count(event);
  }

  count({ total, added }: { total?: Usage | undefined; added?: Usage | undefined }): void {
    for (const key of ["inputTokens", "outputTokens", "costUsd"] as const) {
      const more = added?.[key];
      const counted = more === undefined ? this.usage[key] : (this.usage[key] ?? 0) + more;
      // A host that fails to start reports a total of 0.
      this.usage[key] = total?.[key] || (counted ?? total?.[key]);
    }
  }
}
