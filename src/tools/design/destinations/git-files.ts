import { join, posix } from "node:path";
import { withTempFolder } from "../../../base/files/temp-folder.js";
import { type Git, gitFailure } from "../../../base/git/git.js";
import { signingFlags } from "../../../base/git/signing.js";
import { runProcess } from "../../../base/process/process.js";
import type { ReadFile } from "./release.js";

/** Returns a function that reads the files of `commit`. Without a commit, every path is free. */
export function filesAt(git: Git, commit: string | undefined, signal: AbortSignal): ReadFile {
  const modeOf = async (path: string) =>
    (await git.output(["ls-tree", "--full-tree", `${commit}`, "--", path])).slice(0, 6);
  return async (path) => {
    if (!commit) return undefined;
    const mode = await modeOf(path);
    const folder = posix.dirname(path);
    if (!mode) return folder === "." || ["", "040000"].includes(await modeOf(folder)) ? undefined : "";
    if (!mode.startsWith("100")) return "";
    // Collect the output here, because a page can be longer than the output that `runProcess` keeps.
    const chunks: Buffer[] = [];
    const consume = (chunk: Buffer) => void chunks.push(chunk);
    const argv = ["git", "cat-file", "blob", `${commit}:${path}`];
    const result = await runProcess(argv, { cwd: git.root, signal, consume });
    signal.throwIfAborted();
    if (result.exitCode !== 0) throw gitFailure("cat-file", result);
    return Buffer.concat(chunks).toString();
  };
}

/** Creates a commit that adds `files` to `parent`. It uses a temporary index, and moves no branch. */
export async function commitFiles(
  git: Git,
  parent: string | undefined,
  files: Map<string, string>,
  message: string,
): Promise<string> {
  return withTempFolder("design", async (scratch) => {
    const env = { GIT_INDEX_FILE: join(scratch, "index") };
    await git.output(["read-tree", parent ?? "--empty"], { env });
    for (const [path, stdin] of files) {
      const blob = (await git.output(["hash-object", "-w", "--stdin"], { stdin })).trim();
      await git.output(["update-index", "--add", "--cacheinfo", "100644", blob, path], { env });
    }
    const tree = (await git.output(["write-tree"], { env })).trim();
    const flags = [...(parent ? ["-p", parent] : []), ...(await signingFlags(git))];
    return (await git.output(["commit-tree", tree, ...flags, "-m", message])).trim();
  });
}
