import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { type Checkout, locate } from "../../base/files/paths.js";
import { LITERAL } from "../../base/git/git.js";

export const pathsInput = z.array(z.string().min(1)).optional().describe("Only these files or folders.");

/** Git would take a leading dash for an option, and some of its options write files. A colon would name a file's content. */
export const refInput = z
  .string()
  .regex(/^[^-\s:][^:]*$/)
  .optional();

/** Paths as git pathspecs that mean just themselves, also with `*`, `[` or `:` in them. */
export function pathspecs(checkout: Checkout, paths: string[] = []): string[] {
  return paths.map((given) => {
    const { path } = locate(checkout, given, { keepLastLink: true });
    for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) {
      if (!existsSync(join(checkout.root, folder, ".git"))) continue;
      throw new ToolError("VALIDATION_ERROR", `${path} is in ${folder}, which is a repository of its own.`, {
        next: `Run git there, with shell.run and cwd "${folder}".`,
      });
    }
    return LITERAL + path;
  });
}
