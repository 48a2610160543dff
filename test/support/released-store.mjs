// Queries the current build about a store that an earlier release wrote. scripts/released-store.mjs also uses this
// module, to record the expected answers.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const BIN = fileURLToPath(new URL("../../dist/toolcrib.cjs", import.meta.url));

/** Keys left out of the answers: their values are only wording, or are computed at query time. */
const NOT_STORED = new Set(["next", "diff", "age"]);

/** Creates a repository in the empty folder `root`, with a copy of the store from the folder `release`. */
export function restore(release, root) {
  execFileSync("git", ["init", "--quiet", "--initial-branch=main"], { cwd: root });
  const bundle = join(release, "repository.bundle");
  execFileSync("git", ["fetch", "--quiet", "--update-head-ok", bundle, "refs/*:refs/*"], { cwd: root });
  execFileSync("git", ["reset", "--quiet", "--hard"], { cwd: root });
  cpSync(join(release, "state"), join(root, ".git/toolcrib"), { recursive: true });
}

/**
 * Returns toolcrib's answer to each question. A question is CLI arguments (an array), a console route (a string) or a
 * call (an object). The clock is set back to `writtenAt`.
 */
export async function answersIn(root, { writtenAt, token }, questions) {
  const clock = `data:text/javascript,const now = Date.now; Date.now = () => now() - ${Date.now() - writtenAt};`;
  const command = ["--import", clock, BIN, "-C", root];
  const server = spawn(process.execPath, [...command, "serve", "--http", "0"], { stdio: ["ignore", "pipe", 2] });
  const ended = once(server, "close");
  try {
    const [line = ""] = await Promise.race([once(createInterface({ input: server.stdout }), "line"), ended]);
    const { origin } = new URL(/http\S+/.exec(line)?.[0]);
    const headers = { authorization: `Bearer tcrib_${token}` };
    async function ask(question) {
      if (Array.isArray(question)) return JSON.parse(execFileSync(process.execPath, [...command, ...question]));
      if (typeof question === "string") return (await fetch(origin + question, { headers })).json();
      const reply = await fetch(`${origin}/v1/call`, { method: "POST", headers, body: JSON.stringify(question) });
      const { status, data, error } = await reply.json();
      return { status, data, code: error?.code };
    }
    const answers = [];
    for (const question of questions) answers.push(await ask(question));
    return JSON.parse(JSON.stringify(answers, (key, value) => (NOT_STORED.has(key) ? undefined : value)));
  } finally {
    server.kill();
    await ended;
  }
}
