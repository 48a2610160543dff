import { which } from "../../../base/process/which.js";
import type { Settings } from "../../../base/settings/schema.js";
import type { UnmetNeed } from "../../../catalog/availability.js";

const ON_PATH = ["google-chrome-stable", "google-chrome", "chromium", "chromium-browser", "chrome"];
const MAC_APPS = ["Google Chrome", "Chromium"].map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`);

function defaultPaths({ platform, env } = process): string[] {
  if (platform === "darwin") return [...MAC_APPS, ...MAC_APPS.map((path) => `~${path}`)];
  if (platform !== "win32") return ["/opt/google/chrome/chrome", "/snap/bin/chromium"];
  return [env.PROGRAMFILES, env["PROGRAMFILES(X86)"], env.LOCALAPPDATA].flatMap((folder) =>
    folder ? ["Google\\Chrome", "Chromium"].map((maker) => `${folder}\\${maker}\\Application\\chrome.exe`) : [],
  );
}

export function findBrowser({ executable }: Settings["browser"]): string | undefined {
  for (const candidate of executable ? [executable] : [...ON_PATH, ...defaultPaths()]) {
    const found = which(candidate, { cwd: process.cwd() });
    if (found) return found;
  }
  return undefined;
}

export const missingBrowser = ({ executable }: Settings["browser"]): UnmetNeed =>
  executable
    ? {
        message: `[browser] executable is "${executable}", which is no program here`,
        next: "Ask the user to set it to the absolute path of Chrome or Chromium, or to remove it.",
      }
    : {
        message: "no Chrome or Chromium was found",
        next: "Ask the user to install one, or to set [browser] executable in ai-workspace.local.toml.",
      };

export const lacksBrowser = ({ browser }: Settings): UnmetNeed | undefined =>
  findBrowser(browser) ? undefined : missingBrowser(browser);
