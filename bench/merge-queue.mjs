// Many agents, each with a portal of its own, merge at the same moment.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startPortal } from "./client.mjs";
import { makeCommittedRepository, makeFolder, report, sourceFiles } from "./measure.mjs";

const CHECK_SECONDS = 10;
const ENV = { TOOLCRIB_TRUST: "1", GIT_AUTHOR_NAME: "Bench", GIT_COMMITTER_NAME: "Bench", EMAIL: "bench@example.com" };

/** Returns the runs of the checks and of setup, and when the last good task landed. The task `bad` fails only once it is merged. */
async function mergeAtOnce(count, bad = undefined) {
  const counter = makeFolder({ checks: "", setups: "", seconds: "0" });
  const { root, git } = makeCommittedRepository({
    ...sourceFiles(500),
    ".gitignore": "installed\n",
    "ai-workspace.toml": `[tasks]
setup = ["echo >> ${counter}/setups; touch installed"]
[verify]
commands = ["echo >> ${counter}/checks; sleep $(cat ${counter}/seconds); ! ls bad strict"]
[sandbox]
writable = ["${counter}"]
[policy]
publish = "allow"
[limits]
running_after_seconds = 600
`,
  });
  const agents = [];
  for (let index = 0; index < count; index++) {
    const portal = await startPortal(root, ENV);
    const { taskSession } = JSON.parse(await portal.call("task.start", { title: `Task ${index}` })).data;
    const call = (tool, input = {}) => portal.call(tool, input, { taskSession });
    await call("fs.write", { path: index === bad ? "bad" : `file${index}`, content: "" });
    await call("verify");
    await call("git.commit", { message: `Task ${index}` });
    agents.push({ call, stop: portal.stop });
  }
  // The target has moved on, so no merge is a fast-forward that needs no run.
  writeFileSync(join(root, "strict"), "");
  git("add", "strict");
  git("commit", "--quiet", "--message=Be strict");
  for (const [name, content] of Object.entries({ checks: "", setups: "", seconds: `${CHECK_SECONDS}` }))
    writeFileSync(join(counter, name), content);
  const started = performance.now();
  const ends = await Promise.allSettled(
    agents.map(({ call }) => call("task.merge").then(() => performance.now() - started)),
  );
  await Promise.all(agents.map(({ stop }) => stop()));
  const wrong = ends.find(({ status }, index) => (status === "rejected") !== (index === bad));
  if (wrong) throw wrong.reason ?? new Error("The bad task landed.");
  const [checks, setups] = ["checks", "setups"].map((name) => readFileSync(join(counter, name)).length);
  return { checks, setups, ms: Math.max(...ends.map(({ value = 0 }) => value)) };
}

export default async function mergeQueue() {
  const detailOf = ({ checks, setups, ms }) => `${(ms / 1000).toFixed(1)} s; runs: ${checks}; setups: ${setups}`;
  for (const [count, atMost] of [
    [8, 3],
    [32, 4],
  ]) {
    const clean = await mergeAtOnce(count);
    report(`${count} clean merges at once`, clean.checks, "runs", { atMost, detail: detailOf(clean) });
  }
  const mixed = await mergeAtOnce(8, 3);
  report("7 land, with 1 bad among them", mixed.ms / 1000 / CHECK_SECONDS, "x one check", {
    atMost: 5,
    detail: detailOf(mixed),
  });
}
