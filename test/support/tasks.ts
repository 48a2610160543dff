import { guarded } from "./guarded.js";
import { makeFolder } from "./repository.js";

/** Settings whose checks fail if any file contains the word "broken", or if the files `a` and `b` both exist. */
export const CHECKED = `[verify]\ncommands = ["! grep -rq brok[e]n --exclude-dir=.git .", "! ls a b"]\n`;

/**
 * Opens a trusted repository with the default policy. `start` creates a task, and returns functions that call tools in
 * it.
 */
export async function withTasks(settings = "", files = {}) {
  const repository = await guarded(settings, { "README.md": "one\ntwo\nthree\n", ...files });
  function inTask(task) {
    const session = { taskSession: task.taskSession };
    const ok = (tool, fields = undefined) => repository.ok(tool, fields, session);
    return {
      ...task,
      ok,
      call: (tool, fields = undefined) => repository.call(tool, fields, session),
      asks: (tool, fields = undefined) => repository.asks(tool, fields, session),
      fails: (code, tool, fields = undefined) => repository.fails(code, tool, fields, session),
      /** Writes, verifies and commits one file. */
      async deliver(path, content = path) {
        await ok("fs.write", { path, content });
        await ok("verify");
        return (await ok("git.commit", { message: `Write ${path}` })).commit;
      },
    };
  }
  const start = async (title, input = {}) => inTask(await repository.ok("task.start", { title, ...input }));
  return { ...repository, start, inTask };
}

export async function withStream(settings = "", files = {}) {
  const repository = await withTasks(settings, files);
  await repository.ok("stream.start", { name: "s" });
  return { ...repository, start: (title) => repository.start(title, { stream: "s" }) };
}

/** Gives the repository a bare remote, and returns a teammate's clone of it. */
export function addRemote({ git }) {
  const remote = makeFolder();
  const teammate = makeFolder();
  remote.git("init", "--quiet", "--bare", "--initial-branch=main");
  git("remote", "add", "origin", remote.root);
  git("push", "--quiet", "--set-upstream", "origin", "main");
  teammate.git("clone", "--quiet", remote.root, ".");
  return { remote, teammate };
}

export function commitIn({ write, git }, path, content = path) {
  write(path, content);
  git("add", "--", path);
  git("commit", "--quiet", `--message=Write ${path}`);
  return git("rev-parse", "HEAD");
}
