import type { Problem } from "../base/formats/small-text.js";

/** A tool or source declaration that cannot be used. `path` locates the faulty field, as in ["needs", "env"]. */
export class BadDeclaration extends Error {
  constructor(
    readonly path: (string | number)[],
    message: string,
    readonly fix: string,
  ) {
    super(message);
  }

  toProblem(file: string, line: number): Problem {
    return { file, line, message: this.message, fix: this.fix, severity: "error" };
  }
}
