import type { BuiltinManifest } from "../catalog/entry.js";
import { FAMILIES } from "../tools/families.js";
import { toEntry } from "../tools/to-entry.js";
import type { BuiltinName } from "../tools/types.js";

const CORE: BuiltinName[] = [
  "fs.read",
  "fs.list",
  "fs.search",
  "fs.write",
  "fs.edit",
  "fs.patch",
  "fs.move",
  "fs.trash",
  "shell.run",
  "git.status",
  "git.diff",
  "git.log",
  "git.commit",
  "task.start",
  "task.list",
  "task.current",
  "task.sync",
  "task.push",
  "task.pr",
  "task.merge",
  "task.finish",
  "stream.start",
  "stream.list",
  "stream.sync",
  "stream.context",
  "context.save",
  "context.search",
  "verify",
  "review.run",
  "github",
  "skills.get",
  "tools.search",
  "tools.describe",
];

/** The manifest of the built-in tools. The build calls this and ships the result as JSON. */
export async function builtinManifest(): Promise<BuiltinManifest> {
  const families = await Promise.all(Object.values(FAMILIES).map(({ load }) => load()));
  return {
    tools: families.flatMap((family) => family.default.map((tool) => toEntry(tool, { kind: "builtin" }))),
    core: CORE,
  };
}
