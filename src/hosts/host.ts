import type { JsonObject } from "../base/formats/json.js";
import type { Headless } from "./headless/headless.js";
import type { ToolHooks } from "./tool-hooks.js";

/** Read-only access to the repository, for the definition of a host. */
export interface Project {
  exists(file: string): boolean;
  /** Returns the file's text, or "" if the file is missing. */
  read(file: string): string;
  /** Parses the file as JSON with comments. Returns an empty object if the file is missing or invalid. */
  json(file: string): JsonObject;
  /** The names of the environment variables that the catalog's tools need. */
  variables: string[];
}

/**
 * What `init` writes into a host's file. `path` lists the keys that lead to the entry, and `seed` is the initial
 * content of a new file. `frontMatter` heads an instructions file that belongs to toolcrib alone.
 */
export type Content =
  | { kind: "server"; path: string[]; entry: JsonObject; seed?: JsonObject }
  | { kind: "hook"; path: string[]; item: JsonObject; seed?: JsonObject | undefined; isExclusive?: boolean }
  | { kind: "instructions"; frontMatter?: string }
  | { kind: "whole"; text: string };

/** One part of a host's setup that `init` writes: the MCP server entry, the session-start hook, another hook, or the instructions. */
export interface Piece {
  role: "server" | "hook" | "tool hook" | "instructions";
  content: Content;
  /** The file to write to, if the setup is to be committed. */
  file: string;
  /** The files to choose from with `init --local`. The first that git does not track is used. By default, `file`. */
  localFiles?: string[];
  /** Other files in which an earlier `init` may have put this piece. */
  otherFiles?: string[];
  /** What the user can do by hand if git tracks all of `localFiles`. */
  byHand?: string;
  /** A warning for the user about a side effect of writing this piece. */
  caution?: string | undefined;
}

/** Arguments and variables that connect a host to toolcrib for one run, without writing a file in the checkout. */
export interface RunWiring {
  /** Arguments to put before the user's own. */
  args?: string[];
  env?: Record<string, string>;
}

/** What `wireRun` needs to know to start a host in a checkout that lacks some of its setup. */
export interface Run {
  /** The roles of the pieces that the checkout lacks. */ missing: Piece["role"][];
  /** The hooks that it lacks, by event. */
  hooks: JsonObject;
  /** The host's MCP server entry for toolcrib. */
  server: JsonObject;
  /** Writes `content` to a JSON file outside the checkout, and returns the file's path. */
  file(content: JsonObject): string;
}

/** How to answer the session-start hook of a host. */
export interface HostHook {
  /** The largest output that the host passes to the model without truncating it. */
  maxBytes: number;
  /** Wraps `text` in the format that the host expects on the hook's stdout. */
  format(text: string): string;
  /** Whether to print nothing, as when a different host is running this hook and will also run its own. */
  isSilent?(root: string): boolean;
}

/** An agent program, such as Claude Code, and what toolcrib needs to know to plug into it. */
export interface Host {
  id: string;
  title: string;
  /** The programs whose presence on PATH shows that the host is in use. */
  programs: string[];
  /**
   * The host's files and folders in a repository that decide what its agent may do. An agent must ask to change them.
   */
  governing: string[];
  /** The files that `toolcrib import` reads MCP servers from. */
  serverFiles: string[];
  /** True if the host expands `$NAME`, without braces, as an environment variable in its `serverFiles`. */
  expandsBareVariables?: boolean;
  /** The files in the home folder that hold the host's login. They count as secret files. */
  credentials?: string[];
  /** The files in the home folder that decide what the host's agent may do. */
  userSettings?: string[];
  /** Whether the repository's files show that the host is in use. */
  isUsedIn(project: Project): boolean;
  pieces(project: Project): Piece[];
  /** Supplies the missing setup for a single run. Absent if toolcrib cannot do that for this host. */
  wireRun?(run: Run): RunWiring;
  /** The step that the user must take after `init`, such as trusting the folder. */
  next: string;
  /** The name that the host gives as an MCP client, and how long a call of its may take, which is a little less than was measured. */
  mcp?: { client: string; waitSeconds: number };
  /** Loads how to run the host with nobody there. Absent if toolcrib cannot do that. */
  headless?(): Promise<Headless>;
  hook?: HostHook;
  toolHooks?: ToolHooks;
  /** The host finds the repository's server and hooks even if it is started in a subfolder. */
  worksInSubfolder?: boolean;
  /** Whether `wireRun` supplies hooks too. If not, they are written to files that hide themselves from git. */
  takesHooksAsArguments?: boolean;
  /** In a worktree, the host runs the main checkout's hooks. So `wireRun` supplies those that are missing there. */
  usesMainHooks?: boolean;
}
