import type { Problem } from "../../../base/formats/small-text.js";

/** Thrown for a file that cannot be edited safely. The message is the reason, such as "it is not valid TOML". */
export class UneditableFile extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }

  toProblem(file: string, fix: string): Problem {
    return { file, line: this.line, message: `It was left untouched: ${this.message}.`, fix, severity: "error" };
  }
}
