import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Creates a temporary folder with `files`, which maps paths to contents. */
export function makeFolder(files = {}) {
  const root = mkdtempSync(join(process.env.TEST_SCRATCH, "folder-"));
  const folder = {
    root,
    path: (...parts) => join(root, ...parts),
    exists: (path) => existsSync(join(root, path)),
    read: (path) => readFileSync(join(root, path), "utf8"),
    bytes: (path) => readFileSync(join(root, path)),
    write(path, content, mode = undefined) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content, { mode });
    },
    git: (...args) => execFileSync("git", args, { cwd: root, encoding: "utf8", stdio: "pipe" }).trimEnd(),
  };
  for (const [path, content] of Object.entries(files)) folder.write(path, content);
  return folder;
}

/** Creates a real git repository, with `files` in its first commit. */
export function makeRepository(files = {}) {
  const repository = makeFolder(files);
  repository.git("init", "--quiet", "--initial-branch=main");
  repository.git("add", "--all");
  repository.git("commit", "--quiet", "--allow-empty", "--message=First");
  return repository;
}
