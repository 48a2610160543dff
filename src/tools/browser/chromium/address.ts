import { ToolError } from "../../../base/errors.js";
import { isLoopbackHost, webUrl } from "../../../base/network/addresses.js";
import { clip } from "../../../base/text.js";

/** Names such as app.localhost count too, because the browser's proxy connects them to this machine without DNS. */
export const isLoopback = (host: string): boolean => isLoopbackHost(host) || /^(?:[\w-]+\.)+localhost$/.test(host);

export const hostOf = (url: string): string => URL.parse(url)?.hostname ?? "";

/** Matches a URL's scheme, but not a host that is followed by a port, as in "localhost:3000". */
const SCHEME = /^[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))/i;

/** Parses an http or https URL. Without a scheme, a loopback host gets http and any other host gets https. */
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
