import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { type Checkout, locate } from "../../base/files/paths.js";
import { LITERAL } from "../../base/git/git.js";

export const pathsInput = z.array(z.string().min(1)).optional().describe("Only these files or folders.");

/**
 * A git ref. A leading dash is refused because git would read an option, and some options write files. A colon is
 * refused because a ref such as HEAD:.env names a file's content.
 */
export const refInput = z
  .string()
  .regex(/^[^-\s:][^:]*$/)
  .optional();

/**
 * Turns paths into literal git pathspecs, in which `*`, `[` and `:` are not special. Refuses a path in a nested
 * repository.
 */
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
