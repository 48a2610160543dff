// toml-patch edits TOML elsewhere, but the start-up hook loads this file, and smol-toml is a tenth of its size.
import { parse } from "smol-toml";
import { messageOf } from "../errors.js";
import type { JsonObject } from "./json.js";
import { type Problem, withoutPasteMarks } from "./small-text.js";

export interface TomlFile {
  file: string;
  data: JsonObject;
  /** The line number of a table or key. `skip` passes over that many occurrences, for repeated `[[table]]` headers. */
  lineOf(path: string[], skip: number): number | undefined;
}

function lineOf(lines: string[], path: string[], skip: number): number | undefined {
  let at = 0;
  for (const [step, name] of [...path, ...Array.from({ length: skip }, () => path.at(-1) ?? "")].entries()) {
    const found = lines.findIndex(
      (line, index) =>
        index >= at + Number(step >= path.length) &&
        line
          .replace(/#.*/, "")
          .split(/[\s[\]{},.="']+/)
          .includes(name),
    );
    if (found === -1) return step < path.length ? undefined : at + 1;
    at = found;
  }
  return at + 1;
}

export function parseToml(file: string, text: string, problems: Problem[]): TomlFile | undefined {
  try {
    return {
      file,
      data: parse(withoutPasteMarks(text), { integersAsBigInt: "asNeeded" }),
      lineOf: (path, skip) => lineOf(text.split("\n"), path, skip),
    };
  } catch (error) {
    const line = error instanceof Error && "line" in error && typeof error.line === "number" ? error.line : undefined;
    // Keep only the first line of the parser's message. The rest quotes the file, which could hold a secret.
    const reason = messageOf(error).split("\n")[0]?.replace("Invalid TOML document: ", "");
    const source = text.split("\n")[(line ?? 0) - 1] ?? "";
    const fix = /=\s*(true|false|yes|no|on|off)\s*(#|$)/i.test(source)
      ? "Write true or false, in lower case."
      : "Mend that line; text needs straight quotes around it.";
    problems.push({ file, line, message: `This is not valid TOML (${reason}).`, fix, severity: "error" });
    return undefined;
  }
}
