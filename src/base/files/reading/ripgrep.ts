import { createRequire } from "node:module";
import picomatch from "picomatch";
import { ToolError, unavailable } from "../../errors.js";
import { type ProcessResult, runProcess } from "../../process/process.js";
import { which } from "../../process/which.js";
import { onAbort } from "../../waiting.js";
import type { CheckoutPath } from "../paths.js";

const MAX_GLOB_LENGTH = 4096;

/** Which files a listing or a search covers. */
export interface SearchScope {
  root: string;
  within: CheckoutPath;
  glob?: string | undefined;
  /** Whether to include the files that ignore files such as .gitignore leave out. */
  ignored?: boolean | undefined;
  signal: AbortSignal;
}

export function ripgrepPath(cwd: string): string {
  const name = process.platform === "win32" ? "rg.exe" : "rg";
  try {
    const viaPackage = createRequire(createRequire(import.meta.filename).resolve("@vscode/ripgrep"));
    return viaPackage.resolve(`@vscode/ripgrep-${process.platform}-${process.arch}/bin/${name}`);
  } catch {
    // A package that was built on another platform bundles the wrong ripgrep binary, so fall back to PATH.
    const installed = which("rg", { cwd });
    if (installed) return installed;
    throw unavailable("ripgrep is missing from this installation.", "put rg on PATH");
  }
}

/**
 * Returns a test for the scope's glob. Without a slash, a glob matches a name at any depth. With one, it matches from
 * the root or from `within`. It is not passed to ripgrep, whose `--glob` would bring ignored files back.
 */
export function globFilter({
  glob,
  within,
  root,
}: Pick<SearchScope, "glob" | "within" | "root">): (path: string) => boolean {
  if (!glob) return () => true;
  if (glob.length > MAX_GLOB_LENGTH)
    throw new ToolError("TOO_LARGE", `The glob is over ${MAX_GLOB_LENGTH} characters.`, { next: "Use a shorter one." });
  const negated = glob.startsWith("!");
  // A comma outside braces separates globs.
  const patterns = (glob.slice(negated ? 1 : 0).match(/(\{[^}]*\}|[^,])+/g) ?? []).map((written) => {
    const fromRoot = written.trim().replace(`${root}/`, "/").replace(/\/$/, "/**");
    // Escape parentheses: they are common in folder names, and are not glob syntax to ripgrep or git.
    const pattern = fromRoot.replace(/(?<!\\)[()]/g, "\\$&");
    return pattern.includes("/") ? pattern.replace(/^\.?\//, "") : `**/${pattern}`;
  });
  const matches = picomatch(
    [...patterns, ...(negated ? patterns.map((pattern) => `${pattern}/**`) : [])].filter(Boolean),
    { dot: true },
  );
  const prefix = within.path === "." ? 0 : within.path.length + 1;
  return (path) => negated !== (matches(path) || (prefix > 0 && matches(path.slice(prefix))));
}

/**
 * If the glob ends in a simple name such as `*.ts`, returns flags that make ripgrep skip all other files. They define a
 * file type, because types, unlike `--glob`, respect ignore files.
 */
function fileTypeFlags(glob = ""): string[] {
  const name = /^(?!!)(?:[^{,]*\/)?(\*?[\w.-]+|\*\.\{[\w,]+\})$/.exec(glob)?.[1];
  return name && !/[{,][,}]/.test(name) ? ["--type-add", `wanted:${name}`, "--type", "wanted"] : [];
}

/** Runs ripgrep over `scope`, splits its output into records, and passes each to `take` until that returns false. */
export async function ripgrep(
  scope: SearchScope,
  args: string[],
  endOfRecord: (data: Buffer, start: number) => number,
  take: (record: Buffer) => boolean,
): Promise<ProcessResult> {
  const stop = new AbortController();
  const stopListening = onAbort(scope.signal, () => stop.abort());
  let pending: Buffer = Buffer.alloc(0);
  const consume = (chunk: Buffer) => {
    const data = pending.length > 0 ? Buffer.concat([pending, chunk]) : chunk;
    let start = 0;
    for (let end = endOfRecord(data, 0); end !== -1 && !stop.signal.aborted; end = endOfRecord(data, start)) {
      if (!take(data.subarray(start, end))) stop.abort();
      start = end + 1;
    }
    pending = data.subarray(stop.signal.aborted ? data.length : start);
  };
  const baseFlags = ["--no-config", "--hidden", "--no-require-git", "--glob=!.git", "--null", "--path-separator=/"];
  const flags = [...baseFlags, ...(scope.ignored ? ["--no-ignore"] : []), ...fileTypeFlags(scope.glob), ...args];
  try {
    const result = await runProcess([ripgrepPath(scope.root), ...flags, "--", `./${scope.within.path}`], {
      cwd: scope.root,
      signal: stop.signal,
      consume,
    });
    scope.signal.throwIfAborted();
    return result;
  } finally {
    stopListening();
  }
}

export const pathOf = (record: Buffer, end = record.length): string =>
  record.toString("utf8", 0, end).replace(/^(\.\/)+/, "");

export const endOfPath = (data: Buffer, start: number): number => data.indexOf(0, start);
