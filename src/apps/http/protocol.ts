/** The names that the API and its client share. */

export const SESSION_HEADER = "Toolcrib-Session";
export const SESSION_NAME = /^[\w.-]{1,64}$/;

/** A reply in this type is lines of `{"progress": …}`, and then the envelope. */
export const JSON_LINES = "application/x-ndjson";
