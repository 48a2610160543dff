import { chromium } from "playwright-core";
import { findBrowser } from "../../src/tools/browser/chromium/executable.js";

export const executablePath = findBrowser({});

/** Starts a browser that resolves no name, so that it reaches only the test's own servers. */
export function launchChromium() {
  const args = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return chromium.launch({ executablePath, args });
}
