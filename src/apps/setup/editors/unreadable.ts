/** A file that cannot be changed safely, and so is left as it is. The message completes "left untouched: …". */
export class Unreadable extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}
