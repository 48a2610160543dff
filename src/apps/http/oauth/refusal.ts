import { HttpError } from "../http-error.js";

/** The parameters of a query or a form. */
export type Fields = Record<string, string>;

/** A refused OAuth request. `reason` is OAuth's error code, such as `invalid_request`. */
export class Refusal extends HttpError {
  constructor(
    readonly reason: string,
    message: string,
    next = "Start connecting again from the client.",
  ) {
    super(reason === "invalid_client" ? 401 : 400, "VALIDATION_ERROR", message, next);
  }
}

/** The fields of an OAuth error. Its description may hold only ASCII without quotes or backslashes. */
export const errorFields = (error: string, description: string) => ({
  error,
  error_description: description.replace(/[^ !#-[\]-~]/g, "'"),
});

/** Reads a query or a form. OAuth forbids repeating a parameter, and treats an empty one as absent. */
export function readParameters(text: string): Fields {
  const entries = [...new URLSearchParams(text)].filter(([, value]) => value);
  const parameters = Object.fromEntries(entries);
  if (Object.keys(parameters).length < entries.length)
    throw new Refusal("invalid_request", "A parameter is given more than once.");
  return parameters;
}
