import { join } from "node:path";
import { ToolError } from "../../base/errors.js";
import { type CheckoutPath, entryAt } from "../../base/files/paths.js";
import { LITERAL } from "../../base/git/git.js";
import { checkoutMayBeSparse, skippedFiles } from "../../base/git/sparse.js";
import { showCommand } from "../../base/process/process.js";
import type { BuiltinContext } from "../tool-context.js";

function outsideConeError(path: string): ToolError {
  const pathspec = showCommand([LITERAL + path]);
  // `git sparse-checkout add` writes to git's folder, which a task may not. This way also works with a sparse index.
  const command = `git ls-files -z ${pathspec} | git update-index -z --no-skip-worktree --stdin && git restore ${pathspec}`;
  return new ToolError(
    "NOT_FOUND",
    `${path} is tracked, but outside this sparse checkout's cone, so it is not on disk.`,
    { next: `Check it out with shell.run ${JSON.stringify({ command })}, then repeat this call.` },
  );
}

/**
 * Throws if one of `places` is missing only because a sparse checkout leaves it out. A file tool would otherwise call it
 * missing, or create it anew, and the next commit would replace what git has.
 */
export async function refuseOutsideCone(context: BuiltinContext, places: CheckoutPath[]): Promise<void> {
  const { checkout } = context;
  const missing = places.filter(({ absolute }) => !entryAt(absolute));
  if (missing.length === 0 || !checkoutMayBeSparse(checkout)) return;
  // Ask about whole top folders, since a file in the way of a path is not found by that path.
  const tops = new Set(missing.map(({ path }) => LITERAL + path.split("/", 1)));
  const skipped = await skippedFiles(context.git, [...tops]);
  for (const { path } of missing) {
    const inTheWay = skipped.find((file) => path.startsWith(`${file}/`) && !entryAt(join(checkout.root, file)));
    if (inTheWay || skipped.some((file) => `${file}/`.startsWith(`${path}/`))) throw outsideConeError(inTheWay ?? path);
  }
}
