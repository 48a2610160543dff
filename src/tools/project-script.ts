import { isObject, tryParseJson } from "../base/formats/json.js";
import { readTypedFile } from "../base/formats/typed-file.js";
import type { Footprint } from "../policy/footprint.js";
import type { BuiltinContext } from "./context.js";

/** A project script counts as a write while it is what the main checkout declares, and its arguments do not redefine it. */
export function scriptFootprint(
  { file, run }: { file: string; run: string[] },
  args: string[],
  { root, mainCheckout }: BuiltinContext,
  cwd = root,
): Footprint {
  const definitionIn = (checkout: string) => {
    const text = readTypedFile(checkout, file, []) ?? "";
    const manifest = tryParseJson(text);
    return isObject(manifest) ? JSON.stringify(manifest.scripts) : text;
  };
  const redefines = !file.endsWith("package.json") && args.some((word) => word.startsWith("-") || word.includes("="));
  const asDeclared = !redefines && (root === mainCheckout || definitionIn(root) === definitionIn(mainCheckout));
  return asDeclared ? { runs: "declared" } : { runs: "declared", command: { line: [...run, ...args], cwd } };
}
