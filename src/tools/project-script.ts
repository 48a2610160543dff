import type { Footprint } from "../policy/footprint.js";

/**
 * Tells policy what running a project script does. An argument such as `make CC=x` can make it run anything, and policy then
 * judges it as a command.
 */
export function scriptFootprint(
  { file, run }: { file: string; run: string[] },
  args: string[],
  cwd: string,
): Footprint {
  const redefines = !file.endsWith("package.json") && args.some((word) => word.startsWith("-") || word.includes("="));
  const command = { line: [...run, ...args], cwd };
  return redefines ? { runs: "checkout", command } : { runs: "checkout", script: command };
}
