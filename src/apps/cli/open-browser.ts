import { loadSpawn } from "../../base/process/spawn.js";

const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

/** Opens `url` in the user's browser. Failures are ignored, because callers also print the URL. */
export async function openBrowser(url: URL): Promise<void> {
  const [program = "", ...args] = process.env.BROWSER
    ? [process.env.BROWSER]
    : (OPENERS[process.platform] ?? ["xdg-open"]);
  const spawn = await loadSpawn();
  spawn(program, [...args, url.href], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
