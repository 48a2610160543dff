import type * as z from "zod";
import type { FAMILIES } from "./families.js";

type Builtin = Awaited<ReturnType<(typeof FAMILIES)[keyof typeof FAMILIES]["load"]>>["default"][number];

export type BuiltinName = Builtin["name"];

type Named<Name> = Extract<Builtin, { name: Name }>;

/** The input type of a tool: exact for a built-in tool, and any object for other tools. */
export type InputOf<Name extends string> = Name extends BuiltinName
  ? z.input<Named<Name>["input"]>
  : Record<string, unknown>;

/** The `data` of a tool's `ok` envelope. */
export type DataOf<Name extends string> = Name extends BuiltinName
  ? Awaited<ReturnType<Named<Name>["run"]>>
  : Record<string, unknown>;
