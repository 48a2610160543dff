import type { Browser } from "playwright-core";
import { messageOf, ToolError } from "../../../base/errors.js";
import { childEnvironment } from "../../../base/process/environment.js";
import type { Settings } from "../../../base/settings/schema.js";
import { clip } from "../../../base/text.js";
import { findBrowser, missingBrowser } from "./executable.js";

const ARGUMENTS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  // The SOCKS proxy on 127.0.0.1 resolves host names, so Chromium itself needs no DNS and no other address.
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  // WebRTC's UDP would bypass the proxy. Chrome reads the first flag, and its headless shell reads the second.
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
];

const NO_SANDBOX = /sandboxing failed|No usable sandbox|SUID sandbox|Failed to move to new namespace/i;

/** Starts Chromium, controlled over a pipe. Chromium exits when the pipe closes, even if the portal is killed. */
export async function launch(settings: Settings["browser"], log: (text: string) => void): Promise<Browser> {
  const executablePath = findBrowser(settings);
  if (!executablePath) {
    const lack = missingBrowser(settings);
    throw new ToolError("UNAVAILABLE", `The browser cannot start: ${lack.message}.`, lack);
  }
  const { chromium } = await import("playwright-core");
  const start = (chromiumSandbox: boolean) =>
    chromium.launch({
      executablePath,
      chromiumSandbox,
      headless: settings.headless,
      args: ARGUMENTS,
      env: childEnvironment(),
      timeout: 30_000,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
  try {
    return await start(process.getuid?.() !== 0).catch((error: unknown) => {
      if (!NO_SANDBOX.test(messageOf(error))) throw error;
      log("Chromium's own sandbox cannot run on this machine, so the browser runs without it.\n");
      return start(false);
    });
  } catch (error) {
    const [first, ...rest] = messageOf(error).split("\n");
    const output = [first, ...new Set(rest.filter((line) => line.includes("[err]")))].join("\n");
    throw new ToolError("UNAVAILABLE", `${executablePath} did not start: ${clip(output, 1000)}`, {
      next: settings.headless
        ? "Ask the user to check that it runs, or to set [browser] executable to another."
        : "[browser] headless = false needs a display. Ask the user to check that, and that the program runs.",
    });
  }
}
