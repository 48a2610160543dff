// Not toml-patch, which edits TOML elsewhere: this one is a tenth of its size, and the start-up hook loads it.
import { parse } from "smol-toml";
import { messageOf } from "../errors.js";
import type { JsonObject } from "./json.js";
import { type Problem, withoutPasteMarks } from "./typed-file.js";

export interface TomlFile {
  file: string;
  data: JsonObject;
  /** The line on which a table, or a key within one, is written; `skip` passes over that many earlier ones. */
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
    // After its first line, the parser's message quotes the file, which could hold a secret.
    const reason = messageOf(error).split("\n")[0]?.replace("Invalid TOML document: ", "");
    const source = text.split("\n")[(line ?? 0) - 1] ?? "";
    const fix = /=\s*(true|false|yes|no|on|off)\s*(#|$)/i.test(source)
      ? "Write true or false, in lower case."
      : "Mend that line; text needs straight quotes around it.";
    problems.push({ file, line, message: `This is not valid TOML (${reason}).`, fix, severity: "error" });
    return undefined;
  }
}
