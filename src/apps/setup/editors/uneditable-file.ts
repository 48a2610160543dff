import type { Problem } from "../../../base/formats/typed-file.js";

/** A file that cannot be changed safely, and so is left as it is. The message completes "left untouched: …". */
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
