/** A definition that cannot be used. `path` leads to the field at fault. */
export class BadDeclaration extends Error {
  constructor(
    readonly path: (string | number)[],
    message: string,
    readonly fix: string,
  ) {
    super(message);
  }
}
