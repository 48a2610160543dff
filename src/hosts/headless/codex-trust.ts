import { homedir } from "node:os";
import { join } from "node:path";
import { readSmallText } from "../../base/formats/small-text.js";

export const userSettings = () =>
  readSmallText(process.env.CODEX_HOME || join(homedir(), ".codex"), "config.toml", []) ?? "";

/** Codex runs a hook only once its user has trusted it, and notes that in their own settings. */
export function whyUntrusted(main: string) {
  if (userSettings().includes(`${join(main, ".codex", "hooks.json")}:pre_tool_use:`)) return undefined;
  return {
    why: "you have not trusted them yet",
    fix: "Start codex here, and trust the hooks when it asks you to review them.",
  };
}
