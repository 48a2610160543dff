import type { Problem } from "../base/formats/typed-file.js";

/** A definition that cannot be used. `path` leads to the field at fault. */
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
