import { basename } from "node:path";
import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { copilot } from "./copilot.js";
import { cursor } from "./cursor.js";
import { gemini } from "./gemini.js";
import type { Host } from "./host.js";
import { opencode } from "./opencode.js";
import { vscode } from "./vscode.js";

/** Every host. If several of them name the same MCP server, `toolcrib import` takes it from the first. */
export const HOSTS: Host[] = [claude, copilot, cursor, vscode, gemini, codex, opencode];

export const hostNamed = (name: string): Host | undefined => HOSTS.find(({ id }) => id === name.trim().toLowerCase());

export const hostOfProgram = (program: string): Host | undefined =>
  HOSTS.find(({ programs }) => programs.includes(basename(program).replace(/\.(exe|cmd|js)$/i, "")));
