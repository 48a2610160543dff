export const TOOLS_FILE = "agent-tools.yaml";
export const MISNAMED_FILE = "agent-tools.yml";

/** One entry of `agent-tools.yaml`. */
export interface CliTool {
  id: string;
  /** The program's name or path. It is only looked up: it is never run, and never split at spaces. */
  command: string;
  name: string;
  description: string;
  whenToUse: string;
  instructions: string;
  /** Subcommands that change nothing. */
  readOnly: string[];
  /** The environment variables that the program reads. Some hosts pass on only the variables they are told about. */
  env: string[];
  /** The line number of `command`, if the entry came from a file. */
  line?: number | undefined;
}

export interface DiscoveredTool extends CliTool {
  available: boolean;
}

/** The keys of an entry, with descriptions. Both the parser and the published JSON Schema use this. */
export const ENTRY_KEYS = {
  command: "The program to look for on PATH, or a path. It is never run, and takes no arguments.",
  name: "What agents call it. By default, the id.",
  description: "What it is, in a sentence or two.",
  when_to_use: "The jobs that it is for, one on each line.",
  instructions: "How to use it here.",
  read_only: "Subcommands that change nothing, such as `pr view`.",
  env: "Names of environment variables that it reads. Codex and Gemini CLI pass on only those that they are told of.",
};

export const bullets = (...items: string[]): string => items.map((item) => `- ${item}`).join("\n");
