import { isObject } from "../base/formats/json.js";
import {
  instructionsIn,
  MAX_HOOK_BYTES,
  SERVER,
  serverEntry,
  sessionStartHook,
  sessionStartOutput,
} from "./conventions.js";
import type { Host, Project } from "./host.js";

const SETTINGS = ".gemini/settings.json";

/**
 * Picks the file for toolcrib's instructions. Gemini's settings may name another file than GEMINI.md, such as
 * AGENTS.md.
 */
function instructionFile(project: Project): string {
  const { context } = project.json(SETTINGS);
  const names = [isObject(context) ? context.fileName : undefined].flat().filter((name) => typeof name === "string");
  return names.find((name) => project.exists(name)) ?? names[0] ?? "GEMINI.md";
}

export const gemini: Host = {
  id: "gemini",
  title: "Gemini CLI",
  programs: ["gemini"],
  governing: [".gemini"],
  serverFiles: [SETTINGS],
  expandsBareVariables: true,
  credentials: [".gemini/oauth_creds.json"],
  isUsedIn: ({ exists }) => exists(".gemini") || exists("GEMINI.md"),
  pieces(project) {
    const env = Object.fromEntries(project.variables.map((name) => [name, `$${name}`]));
    return [
      {
        role: "server",
        file: SETTINGS,
        content: serverEntry("mcpServers", { ...SERVER, ...(project.variables.length > 0 && { env }) }),
        byHand: "Run: gemini mcp add --scope user toolcrib toolcrib serve",
      },
      { role: "hook", content: sessionStartHook("gemini"), file: SETTINGS },
      instructionsIn(instructionFile(project), { otherFiles: ["GEMINI.md"] }),
    ];
  },
  next: "Trust the folder, and start it at the repository's root: in a subfolder it loads neither server nor hook.",
  hook: { maxBytes: MAX_HOOK_BYTES, format: sessionStartOutput },
};
