import { gitIn, pathsIn } from "../../base/git/git.js";
import { isSecretFile, mayBeSecretFile } from "./secret-files.js";

/** The secret files among `paths`, which start at the checkout's root: those with such a name, and ignored ones such as `.npmrc`. */
export async function secretFilesAmong(root: string, paths: string[], signal: AbortSignal): Promise<string[]> {
  const doubtful = paths.filter((path) => mayBeSecretFile(path) && !/^(\/|\.\.\/)/.test(path));
  const result =
    doubtful.length > 0 &&
    (await gitIn(root, signal)
      .attempt(["check-ignore", "-z", "--stdin"], { stdin: doubtful.join("\0") })
      .catch(() => undefined));
  // Git exits with 1 if it ignores none of them. If it cannot tell, as outside a repository, they count as secret.
  const ignored = result && result.exitCode <= 1 ? pathsIn(result.stdout.text) : doubtful;
  return paths.filter((path) => isSecretFile(path) || ignored.includes(path));
}
