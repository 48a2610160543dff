import type { Git } from "./git.js";

/** Those of `paths` that git stores through a filter whose name matches, such as that of Git LFS. */
export async function filesWithFilter(git: Git, paths: string[], filter: RegExp): Promise<string[]> {
  if (paths.length === 0) return [];
  // Git prints three fields for each file: its path, the attribute and the value.
  const fields = (await git.output(["check-attr", "-z", "--stdin", "filter"], { stdin: paths.join("\0") })).split("\0");
  return paths.filter((_path, index) => filter.test(fields[index * 3 + 2] ?? ""));
}

export const lfsFiles = (git: Git, paths: string[]): Promise<string[]> => filesWithFilter(git, paths, /^lfs$/);
