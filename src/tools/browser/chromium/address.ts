import { ToolError } from "../../../base/errors.js";
import { isLoopbackHost, webUrl } from "../../../base/network/addresses.js";
import { clip } from "../../../base/text.js";

/** The names under localhost count too, since the gate never looks those up. */
export const isLoopback = (host: string): boolean => isLoopbackHost(host) || /^(?:[\w-]+\.)+localhost$/.test(host);

export const hostOf = (url: string): string => URL.parse(url)?.hostname ?? "";

/** In "localhost:3000", what precedes the colon is a host. */
const SCHEME = /^[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))/i;

export function parseAddress(given: string): URL {
  const text = given.trim();
  const guessed = isLoopback(hostOf(`http://${text}`)) ? "http" : "https";
  const whole = SCHEME.test(text) || /^[/\\.]/.test(text) ? text : `${guessed}://${text}`;
  const url = webUrl(whole);
  if (url) return url;
  const withoutPassword = given.replace(/:[^\s/@]+@/, ":…@");
  throw new ToolError("VALIDATION_ERROR", `"${clip(withoutPassword, 200)}" is not an http or https address.`, {
    next: 'Give one such as "localhost:3000/login". To see a file, serve its folder with process.start.',
  });
}
