import { ToolError } from "../system/errors.js";
import { clip } from "../system/text.js";

/** Takes a host as `URL` spells it, so that 127.1 and its like have become dotted quads. */
export const isLoopback = (host: string): boolean =>
  /^(?:(?:[\w-]+\.)*localhost|127(?:\.(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){3}|\[::1\])$/.test(host);

export const hostOf = (url: string): string => (URL.canParse(url) ? new URL(url).hostname : "");

/** In "localhost:3000", what precedes the colon is a host. */
const SCHEME = /^[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))/i;

export function parseAddress(given: string): URL {
  const text = given.trim();
  const guessed = isLoopback(hostOf(`http://${text}`)) ? "http" : "https";
  const whole = SCHEME.test(text) || /^[/\\.]/.test(text) ? text : `${guessed}://${text}`;
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new ToolError(
    "VALIDATION_ERROR",
    `"${clip(given.replace(/:[^\s/@]+@/, ":…@"), 200)}" is not an http or https address.`,
    {
      next: 'Give one such as "localhost:3000/login". To see a file, serve its folder with process.start.',
    },
  );
}
