import { join } from "node:path";
import { entryAt } from "../../base/files/paths.js";
import { mapStrings, tryParseJson } from "../../base/formats/json.js";
import { gitIn, pathsIn } from "../../base/git/git.js";
import type { Task } from "../../store/work.js";
import type { TaskServices } from "../services.js";

const MAX_CALLS = 10_000;
const MAX_RECENT_CALLS = 200;

/** The paths that fs.* tools have changed after the time `since`, in `task` or, if that is null, outside any task. */
export async function filesWritten({ store }: TaskServices, task: string | null, since = 0): Promise<string[]> {
  const written = new Set<string>();
  const limit = since ? MAX_RECENT_CALLS : MAX_CALLS;
  for (const trace of await store.traces.list({ task: task ?? undefined, tool: "fs.*", status: "ok", limit })) {
    if (trace.effect !== "write" || trace.task !== task || trace.startedAt <= since) continue;
    mapStrings(tryParseJson(trace.result ?? ""), (text, key) => {
      if (key === "path" || key === "from" || key === "to") written.add(text);
      return text;
    });
  }
  return [...written];
}

/** Git-ignored files that the agent wrote with a file tool. They are work, but no commit holds them. */
export async function ignoredWork(services: TaskServices, task: Pick<Task, "id" | "path">): Promise<string[]> {
  const written = (await filesWritten(services, task.id)).filter((path) => entryAt(join(task.path, path)));
  if (written.length === 0) return [];
  const { stdout } = await gitIn(task.path, services.signal).attempt(["check-ignore", "-z", "--stdin"], {
    stdin: written.join("\0"),
  });
  return pathsIn(stdout.text);
}
