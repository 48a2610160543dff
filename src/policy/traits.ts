import { extend } from "../base/extend.js";
import type { JsonObject } from "../base/formats/json.js";

/** What a tool declares about itself, whatever its kind. Policy and the pipeline use these, never a tool's name. */
export interface Traits {
  /**
   * What the tool needs of the call's checkout: its "files", only the "state" that toolcrib keeps for it (such as its
   * background processes), or "none". Unless it is "none", an agent that has a task must name that task, and
   * `[tasks] required` applies. For "files", the task's worktree must also exist.
   */
  checkout: "files" | "state" | "none";
  /** The tool may start the user's programs, so the call waits until the login shell's PATH is known. */
  runsPrograms: boolean;
  /** The tool may make other calls, as `batch` does. It cannot be nested, because that would multiply its limits. */
  makesCalls: boolean;
  /** The tool waits for a person or for another call. It waits as long as the caller's host allows, or until a message arrives. */
  waitsLong: boolean;
  /** A person's yes runs the call in the background, so that it happens even if its caller has gone. */
  runsOnApproval: boolean;
  /** The tool opens or closes tasks, or changes a stream, so an unattended agent may not call it. */
  managesTasks: boolean;
  /** The tool only stops running work, so it is allowed even while the settings are broken. */
  stopsWork: boolean;
  /**
   * The input may contain the text that replaces a masked secret, because that is harmless or the tool checks for it.
   */
  acceptsMasks: boolean;
  /** The result is not masked, because it is masked already. */ verbatim: boolean;
  /** The result is the text of files. A secret file that a person has let the caller read is shown as it is. */
  showsFiles: boolean;
  /** The tool has git check out files, so a governing file that appears during the call is not removed afterwards. */
  checksOutFiles: boolean;
  /** The result's `text` is only one of several fields that a person wants to see, such as a pull request's body. */
  textIsOneField: boolean;
  /** Other names by which a policy rule may refer to the tool. */
  aliases: string[];
  /** Tools whose `ask` and `deny` rules for a command also apply when this tool runs that command. */
  obeysCommandRulesOf: string[];
}

/** A tool lists only the traits that differ from the safe defaults. Use a function if they depend on the input. */
export type DeclaredTraits = Partial<Traits> | ((input: JsonObject) => Partial<Traits>);

const SAFE_TRAITS: Traits = {
  checkout: "files",
  runsPrograms: true,
  makesCalls: false,
  waitsLong: false,
  runsOnApproval: false,
  managesTasks: false,
  stopsWork: false,
  acceptsMasks: false,
  verbatim: false,
  showsFiles: false,
  checksOutFiles: false,
  textIsOneField: false,
  aliases: [],
  obeysCommandRulesOf: [],
};

export function traitsFor(declared: DeclaredTraits | undefined, input: JsonObject): Traits {
  if (!declared) return SAFE_TRAITS;
  return extend(SAFE_TRAITS, typeof declared === "function" ? declared(input) : declared);
}
