import { scriptDefinitionsIn } from "../catalog/project-scripts/project-scripts.js";
import type { Footprint } from "../policy/footprint.js";
import type { CheckoutContext } from "./context.js";

/** A project script counts as a write while it is what the main checkout declares, and its arguments do not redefine it. */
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
