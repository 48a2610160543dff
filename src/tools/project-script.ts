import { scriptDefinitionsIn } from "../catalog/project-scripts/project-scripts.js";
import type { Footprint } from "../policy/footprint.js";
import type { CheckoutContext } from "./tool-context.js";

/**
 * Tells policy what running a project script does. The script counts as a write if it is defined as in the main
 * checkout, and no argument can redefine it (as `make CC=x` does). Otherwise policy judges it as a command.
 */
export function scriptFootprint(
  { file, run }: { file: string; run: string[] },
  args: string[],
  { root, mainCheckout }: CheckoutContext,
  cwd = root,
): Footprint {
  const redefines = !file.endsWith("package.json") && args.some((word) => word.startsWith("-") || word.includes("="));
  const asDeclared =
    !redefines &&
    (root === mainCheckout || scriptDefinitionsIn(root, file) === scriptDefinitionsIn(mainCheckout, file));
  return asDeclared ? { runs: "declared" } : { runs: "declared", command: { line: [...run, ...args], cwd } };
}
