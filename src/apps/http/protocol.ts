/** Constants that the HTTP API and its client share. */

export const SESSION_HEADER = "Toolcrib-Session";
export const SESSION_NAME = /^[\w.-]{1,64}$/;

/** The media type of a streamed reply: lines of `{"progress": …}`, and then a line with the envelope. */
export const JSON_LINES = "application/x-ndjson";
