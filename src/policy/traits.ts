import { extend } from "../base/extend.js";
import type { JsonObject } from "../base/formats/json.js";

/**
 * What a tool declares about itself, whatever kind of tool it is. Policy and the pipeline go by these and never by a
 * tool's name.
 */
export interface Traits {
  /**
   * What the tool needs of the call's checkout: its "files", only the "state" that toolcrib keeps for it (such as its
   * background processes), or "none". Unless it is "none", an agent that has a task must name that task, and
   * `[tasks] required` applies. For "files", the task's worktree must also exist.
   */
  checkout: "files" | "state" | "none";
  /** It may start the user's programs, so the call waits until the login shell's PATH is known. */
  runsPrograms: boolean;
  /** It may make other calls. It cannot be one of those itself, since nesting would multiply its limits. */
  makesCalls: boolean;
  /** It only stops running work, so it is allowed even while the settings are broken. */
  stopsWork: boolean;
  /** Its input may contain the mark that stands for a masked secret, because that does no harm or the tool checks it. */
  acceptsMasks: boolean;
  /** Its result is not masked: a model needs it exactly as it is, or it was masked earlier. */
  verbatim: boolean;
  /** Git writes the checkout's files for it, so a governing file that appears during the call is not taken away. */
  checksOutFiles: boolean;
  /** The `text` of its result is one field among others that a person wants to see, as with a pull request's body. */
  textIsOneField: boolean;
  /** Other names by which a policy rule may refer to it. */
  aliases: string[];
  /** Tools whose `ask` and `deny` rules for a command also apply when this tool runs that command. */
  obeysCommandRulesOf: string[];
}

/** A tool lists only the traits that differ from the safe ones. A function is for traits that depend on the input. */
export type DeclaredTraits = Partial<Traits> | ((input: JsonObject) => Partial<Traits>);

const SAFE_TRAITS: Traits = {
  checkout: "files",
  runsPrograms: true,
  makesCalls: false,
  stopsWork: false,
  acceptsMasks: false,
  verbatim: false,
  checksOutFiles: false,
  textIsOneField: false,
  aliases: [],
  obeysCommandRulesOf: [],
};

export function traitsFor(declared: DeclaredTraits | undefined, input: JsonObject): Traits {
  if (!declared) return SAFE_TRAITS;
  return extend(SAFE_TRAITS, typeof declared === "function" ? declared(input) : declared);
}
