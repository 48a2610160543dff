// Times calls with N tools, traces, notes or tasks, and again with ten times as many. Every call has a target for the
// slowdown, unless it has to read all the items.
import { execFileSync } from "node:child_process";
import { startPortal } from "./client.mjs";
import { CLEAN_ENV, makeRepository, measureInTurns, report, timed } from "./measure.mjs";
import { fillTraces, NOUNS, pick, toolFiles, VERBS } from "./samples.mjs";

const MAX_SLOWDOWN = 1.5;
const GIT_IDENTITY = { GIT_AUTHOR_NAME: "Bench", GIT_COMMITTER_NAME: "Bench", EMAIL: "bench@example.com" };
let count = 0;

async function open(files = {}) {
  const root = makeRepository({ "a.txt": "a\n", ...files });
  for (const args of [
    ["add", "a.txt"],
    ["commit", "--quiet", "--message=First"],
  ])
    execFileSync("git", args, { cwd: root, env: { ...CLEAN_ENV, ...GIT_IDENTITY } });
  const portal = await startPortal(root, { TOOLCRIB_TRUST: "1", ...GIT_IDENTITY });
  await portal.call("trace.list", {});
  return { root, ...portal };
}

const sentence = (seed) => `${pick(VERBS, seed)} the ${pick(NOUNS, seed * 3)} before each ${pick(NOUNS, seed * 7)}`;
const saveNote = ({ call }) =>
  call("context.save", { title: sentence(++count), text: `${sentence(count + 1)}, and ${sentence(count + 2)}.` });
const startTask = async ({ call }) =>
  JSON.parse(await call("task.start", { title: `Task ${++count}` })).data.taskSession;

const BASIC_CALLS = {
  "fs.read": [({ call, taskSession }) => call("fs.read", { path: "a.txt" }, { taskSession }), MAX_SLOWDOWN],
  "fs.write": [
    ({ call, taskSession }) => call("fs.write", { path: "b.txt", content: `${++count}` }, { taskSession }),
    MAX_SLOWDOWN,
  ],
};

const KINDS = {
  tools: {
    few: 1000,
    open: (size) => open(toolFiles(size)),
    calls: {
      "tools.search": [({ call }) => call("tools.search", { query: sentence(++count) }), MAX_SLOWDOWN],
      "tools.describe": [({ call }) => call("tools.describe", { name: "fs.read" }), MAX_SLOWDOWN],
      steering: [({ steering }) => steering(), MAX_SLOWDOWN],
    },
  },
  traces: {
    few: 100_000,
    async open(size) {
      const portal = await open();
      fillTraces(portal.root, size, Date.now());
      return portal;
    },
    calls: {
      "trace.list": [({ call }) => call("trace.list", { status: "error" }), MAX_SLOWDOWN],
      steering: [({ steering }) => steering(), MAX_SLOWDOWN],
    },
  },
  notes: {
    few: 500,
    async open(size) {
      const portal = await open();
      for (let saved = 0; saved < size; saved++) await saveNote(portal);
      return portal;
    },
    calls: {
      "context.search": [({ call }) => call("context.search", { query: sentence(++count) })],
      "context.list": [({ call }) => call("context.list", {}), MAX_SLOWDOWN],
      steering: [({ steering }) => steering(), MAX_SLOWDOWN],
      "context.save": [saveNote, MAX_SLOWDOWN],
    },
  },
  tasks: {
    few: 5,
    async open(size) {
      const portal = await open();
      for (let started = 0; started < size; started++) portal.taskSession = await startTask(portal);
      return portal;
    },
    calls: {
      "task.current": [({ call, taskSession }) => call("task.current", {}, { taskSession }), MAX_SLOWDOWN],
      "task.list": [({ call }) => call("task.list", {})],
      steering: [({ steering }) => steering()],
      "task.start and task.finish": [
        async (portal) => portal.call("task.finish", {}, { taskSession: await startTask(portal) }),
        MAX_SLOWDOWN,
      ],
    },
  },
};

export default async function scaling() {
  for (const [kind, { few: size, open: openWith, calls }] of Object.entries(KINDS)) {
    const portals = [await openWith(size), await openWith(size * 10)];
    for (const [name, [call, atMost]] of Object.entries({ ...BASIC_CALLS, ...calls })) {
      const [few, many] = portals.map((portal) => timed(() => call(portal), ""));
      const times = await measureInTurns({ few, many }, (await few()) + (await many()) > 50 ? 15 : 201);
      report(`${size * 10} ${kind}: ${name}`, times.many / times.few, `x ${size}`, {
        atMost,
        detail: `${times.many.toFixed(1)} ms, ${times.few.toFixed(1)} ms`,
      });
    }
    await Promise.all(portals.map((portal) => portal.stop()));
  }
}
