import type { Lack } from "../catalog/availability.js";
import type { Settings } from "../settings/schema.js";
import { which } from "../system/which.js";

export function lacksBrowser({ browser }: Settings): Lack | undefined {
  return which(browser.executable || "chromium", { cwd: process.cwd() })
    ? undefined
    : {
        message: "no Chrome or Chromium was found",
        next: "Ask the user to install one, or to set [browser] executable.",
      };
}
