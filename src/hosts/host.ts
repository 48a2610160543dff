import type { JsonObject } from "../base/formats/json.js";

/** What a host's file may ask about the repository. */
export interface Project {
  exists(file: string): boolean;
  /** The file's text; empty where there is none. */
  read(file: string): string;
  /** The file as JSON with comments; empty where there is none or it is broken. */
  json(file: string): JsonObject;
  /** The names of the environment variables that the catalog's tools need. */
  variables: string[];
}

/** What goes into a file. */
export type Content =
  | { kind: "server"; path: string[]; entry: JsonObject; seed?: JsonObject }
  | { kind: "hook"; path: string[]; item: JsonObject; seed?: JsonObject }
  | { kind: "instructions"; frontMatter?: string }
  | { kind: "whole"; text: string };

/** One thing that `init` puts in place for a host. */
export interface Piece {
  role: "server" | "hook" | "instructions";
  content: Content;
  /** Where it goes when it is to be committed. */
  file: string;
  /** Where it may go with `--local`: the first that git does not track. By default, `file`. */
  localFiles?: string[];
  /** Other files in which an earlier `init` may have put it. */
  otherFiles?: string[];
  /** What the user can do instead, where git tracks all of `localFiles`. */
  byHand?: string;
  /** A side effect of putting it there, which the user should hear of. */
  caution?: string | undefined;
}

/** What wires a host for one run, with no file in the checkout. */
export interface RunWiring {
  /** They go before the person's own. */
  args?: string[];
  env?: Record<string, string>;
}

export interface Run {
  /** The roles of the pieces that the checkout lacks. */
  missing: Piece["role"][];
  /** The entry that the host's server piece has. */
  server: JsonObject;
  /** Keeps JSON in a file outside the checkout, and gives its path. */
  file(content: JsonObject): string;
}

/** How to answer the session-start hook of a host. */
export interface HostHook {
  /** The most that reaches the model whole. */
  maxBytes: number;
  /** The hook's whole stdout. */
  format(text: string): string;
  /** Whether another host is running this hook, and will run its own too. */
  isEcho?(root: string): boolean;
}

/** An agent program, such as Claude Code, and what toolcrib needs to know to plug into it. */
export interface Host {
  id: string;
  title: string;
  /** Programs on PATH that show it is in use. */
  programs: string[];
  /** Its files and folders in a repository that decide what its agent may do. An agent must ask before changing them. */
  governing: string[];
  /** The files that `toolcrib import` reads MCP servers from. */
  serverFiles: string[];
  /** True if `$NAME` without braces stands for a variable in those files. */
  expandsBareVariables?: boolean;
  /** The files in the home folder that hold its login. They count as secret files. */
  credentials?: string[];
  /** Whether the repository's files show that it is in use. */
  isUsedIn(project: Project): boolean;
  pieces(project: Project): Piece[];
  wireRun?(run: Run): RunWiring;
  /** What only the user can do, after `init`. */
  next: string;
  hook?: HostHook;
}
