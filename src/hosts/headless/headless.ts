import { isObject, type JsonObject } from "../../base/formats/json.js";
import { readJsonc } from "../../base/formats/jsonc.js";
import { readSmallText } from "../../base/formats/small-text.js";

export interface Usage {
  inputTokens?: number | undefined;
  outputTokens?: number | undefined;
  costUsd?: number | undefined;
}

/** What a host has reported, in one form for all hosts. */
export type HostEvent =
  | { kind: "said"; text: string /** More of the same message follows. */; isPart?: boolean }
  | { kind: "tool"; name: string; input: unknown }
  | { kind: "result"; text: string; isError: boolean }
  /** The model has begun to answer. */
  | { kind: "thinking" }
  /** `total` replaces what was counted so far in the session, and `added` adds to it. */
  | { kind: "usage"; total?: Usage; added?: Usage }
  | { kind: "note" | "failed"; text: string }
  | { kind: "done" };

export interface Turn {
  task: string;
  /** The host's id of the session to go on with. */
  session: string | undefined;
  /** The person's own arguments. */
  own: string[];
  /** The host's entry for toolcrib's server, or arguments that stand for it. */
  wiring: string[];
  /** Returns the path of a file outside the checkout, and writes `content` to it if that is given. */
  file(name: string, content?: string): string;
}

/**
 * How a host runs with nobody there. Its shell, its edits and toolcrib's own tools need no prompt, since the hooks decide those.
 * Nothing else is opened up. The prompt goes to its stdin.
 */
export interface Headless {
  command(turn: Turn): { args: string[]; env?: Record<string, string> };
  /** Undefined for a line that is not known. */
  read(line: JsonObject): HostEvent[] | undefined;
  /** Lines that the host prints at every start, and that say nothing about the run. */
  routine?: RegExp;
  /** Reads the file "usage.json" that the host was told to write. */
  readUsage?(file: JsonObject): Usage;
  /** The arguments with which a person goes on with a session at a terminal. */
  takeOver(session: string, own: string[]): string[];
  /** Asks the host itself whether it would run toolcrib's hooks, for one whose commands nothing else would stop. Returns why not. */
  askAboutHooks?(
    program: string,
    turn: Turn,
    place: { cwd: string; env: NodeJS.ProcessEnv },
  ): Promise<string | undefined>;
  /** Why the host would not run toolcrib's hooks with these arguments. `root` is the checkout that it starts in. */
  whyUnguarded(own: string[], main: string, root: string): { why: string; fix: string } | undefined;
}

/** The value at a path of keys, or undefined. */
export const at = (value: unknown, ...keys: string[]): unknown =>
  keys.reduce((inner, key) => (isObject(inner) ? inner[key] : undefined), value);

export const numberAt = (value: unknown, ...keys: string[]): number | undefined =>
  [at(value, ...keys)].find((found) => typeof found === "number");

/** The text of a value that is a string, a message, or a list of content blocks. */
export function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).filter(Boolean).join("\n");
  if (isObject(value)) return textOf(value.text ?? value.message ?? value.content ?? value.data);
  return typeof value === "string" ? value : "";
}

export function flagAgainstHooks(own: string[], flags: string[]) {
  const flag = own.find((word) => flags.includes(word.split("=")[0] ?? ""));
  return flag === undefined ? undefined : { why: `${flag} can turn them off`, fix: "Leave that argument out." };
}

/** Finds the settings file that turns a host's hooks off. */
export function settingAgainstHooks(files: string[], isOff: (settings: JsonObject) => boolean) {
  const file = files.find((path) => isOff(readJsonc(path, readSmallText("", path, []) ?? "{}", [])?.data ?? {}));
  return file === undefined ? undefined : { why: `${file} turns them off`, fix: "Turn them on there." };
}
