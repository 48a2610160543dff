// Writes test/released/VERSION: a small store that this build creates through real calls, and this build's answers to
// queries about that store. Runs in Linux namespaces, so that the store holds paths under /srv, and neither a path nor the
// name of the real machine.

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { DatabaseSync } from "@photostructure/sqlite";
import { answersIn, restore } from "../test/support/released-store.mjs";

const project = fileURLToPath(new URL("..", import.meta.url));
const { version } = JSON.parse(readFileSync(join(project, "package.json"), "utf8"));
const release = join(project, "test/released", version);
const bin = join(project, "dist/toolcrib.cjs");
const root = "/srv/shop";

if (!process.argv.includes("--inside")) {
  if (existsSync(release)) {
    console.error(
      `test/released/${version} exists. Raise the version, or delete that folder if it was never released.`,
    );
    process.exit(1);
  }
  await import("./ready.mjs");
  const script = 'hostname laptop && mount -t tmpfs tmpfs /srv && exec "$0" "$1" --inside';
  const env = { PATH: process.env.PATH, HOME: "/srv/home", TOOLCRIB_TRUST: "1" };
  const args = ["-rmu", "sh", "-c", script, process.execPath, fileURLToPath(import.meta.url)];
  process.exit(spawnSync("unshare", args, { env, stdio: "inherit" }).status ?? 1);
}

const git = (...args) => execFileSync("git", args, { cwd: root, stdio: "pipe" });
const toolcrib = (...args) => execFileSync(process.execPath, [bin, ...args], { cwd: root, encoding: "utf8" }).trim();

for (const folder of [root, process.env.HOME]) mkdirSync(folder);
writeFileSync(join(process.env.HOME, ".gitconfig"), "[user]\nname = Ana\nemail = ana@example.com\n");
writeFileSync(
  join(root, "ai-workspace.toml"),
  `[tasks]\nports = 0\n[verify]\ncommands = ["test ! -e broken"]\n[review]\ncommands = ["true"]
[shell]\nlogin = false\n[sandbox]\nmode = "off"\n[limits]\nresult_bytes = 8000
[[policy.rules]]\ncommand = "sh wait.sh"\ndecision = "allow"\n`,
);
writeFileSync(join(root, "wait.sh"), "touch /srv/started; sleep 60\n");
git("init", "--initial-branch=main");
git("add", "--all");
git("commit", "--message=First");

const token = toolcrib("token", "create", "ana", "--approver");
toolcrib("token", "create", "ci");
const server = spawn(process.execPath, [bin, "serve", "--http", "0"], { cwd: root, stdio: ["ignore", "pipe", 2] });
const { origin } = new URL(/http\S+/.exec(await once(createInterface({ input: server.stdout }), "line"))[0]);

async function post(path, body) {
  const request = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(body) };
  return (await fetch(origin + path, request)).json();
}

async function call(tool, input, { status = "ok", taskSession = "none", requestId, timeout } = {}) {
  const envelope = await post("/v1/call", { tool, input, taskSession, requestId, timeout });
  if (envelope.status !== status) throw new Error(`${tool} answered ${JSON.stringify(envelope)}`);
  return envelope.data;
}

async function writeTasks() {
  await call("stream.start", { name: "prices" });
  const merged = { taskSession: (await call("task.start", { title: "Round totals", stream: "prices" })).taskSession };
  await call("fs.write", { path: "totals.txt", content: "12.50 €\n" }, { ...merged, requestId: "first" });
  await call("verify", {}, merged);
  await call("review.run", {}, merged);
  await call("git.commit", { message: "Round totals" }, merged);
  await call("context.save", { text: "Halves round to even.", title: "Rounding", scope: "stream" }, merged);
  await call("task.merge", {}, merged);
  await call("task.finish", {}, merged);

  const open = { taskSession: (await call("task.start", { title: "Preise für 日本", stream: "prices" })).taskSession };
  await call("fs.write", { path: "broken", content: "" }, open);
  await call("verify", {}, { ...open, status: "error", requestId: "second" });
  await call("context.save", { text: "Yen have no decimals.\nA NUL: \0, a backslash: \\.", scope: "task" }, open);
  await call("artifact.save", { name: "plan", text: "The task's own plan.\n" }, open);
  await call("context.save", { text: "Prices are in cents.", scope: "repo" });
  await writeConversation(open);
}

/** Makes an answered and an open question, and a delivered and a waiting message. */
async function writeConversation({ taskSession }) {
  const ask = (question) =>
    call("person.ask", { question, options: ["Yes", "No"] }, { taskSession, timeout: 1, status: "error" });
  toolcrib("answer", (await ask("Round yen too?")).questionId, "No");
  await call("git.status", {}, { taskSession });
  await ask("And won?");
  toolcrib("tell", taskSession, "Use 円 here.", "--at", "totals.txt:1");
}

/** Registers a client, and lets it in as an approver would. */
async function writeOAuth() {
  const redirect_uri = "https://assistant.example/callback";
  toolcrib("token", "register", "assistant", "--public", "--redirect", redirect_uri);
  const code_verifier = "v".repeat(43);
  const code_challenge = createHash("sha256").update(code_verifier).digest("base64url");
  const client = { client_id: "assistant", redirect_uri };
  const query = new URLSearchParams({
    ...client,
    response_type: "code",
    code_challenge,
    code_challenge_method: "S256",
  });
  const { location } = await post(`/console/consent?${query}`, { allow: true });
  const code = new URL(location).searchParams.get("code");
  const body = new URLSearchParams({ ...client, grant_type: "authorization_code", code, code_verifier });
  const { access_token } = await (await fetch(`${origin}/oauth/token`, { method: "POST", body })).json();
  if (!access_token) throw new Error("The OAuth client got no token.");
}

async function writeArtifacts() {
  for (const text of ["One.\n", "Two: é 😀.\n"]) await call("artifact.save", { name: "plan", text });
  await call("artifact.save", { name: "same content", text: "One.\n" });
  await call("shell.run", { command: "seq 2000" });
}

async function writeApprovals() {
  const ask = (name) => call("shell.run", { command: `sh -n wait.sh ${name}` }, { status: "approval_required" });
  const decide = async (name, answer) => post(`/console/approvals/${(await ask(name)).approvalId}`, answer);
  await ask("pending");
  await decide("denied", { deny: "Not today." });
  await decide("approved", { approve: "once" });
  await decide("used", { approve: "once" });
  await call("shell.run", { command: "sh -n wait.sh used" });
}

/** Makes sample traces. The portal is killed during the last call, so that the store has an interrupted call. */
async function writeTraces() {
  await call("fs.read", { path: "absent" }, { status: "error" });
  await call("batch", { calls: [{ tool: "git.status" }, { tool: "fs.list" }] });
  await call("trace.list");
  await pause(500);
  call("shell.run", { command: "sh wait.sh" }, { requestId: "third" }).catch(() => {});
  while (!existsSync("/srv/started")) await pause(20);
  server.kill("SIGKILL");
  await once(server, "close");
}

/** Copies the store to the release's folder, and returns a query for each record in the store. */
function copyStore() {
  cpSync(join(root, ".git/toolcrib/artifacts"), join(release, "state/artifacts"), { recursive: true });
  git("bundle", "create", join(release, "repository.bundle"), "--all");
  const copyDatabase = (name) => {
    const database = new DatabaseSync(join(root, ".git/toolcrib", name));
    database.exec("pragma wal_checkpoint(truncate)");
    cpSync(join(root, ".git/toolcrib", name), join(release, "state", name));
    return database;
  };
  const db = copyDatabase("store.db");
  copyDatabase("checkpoints/checkpoints.db").close();
  const checkpointsIn = (task) => JSON.parse(toolcrib("checkpoints", "--task", task, "--json")).checkpoints;
  const ids = (table, column = "id") =>
    db
      .prepare(`select ${column} as id from ${table}`)
      .all()
      .map(({ id }) => id);
  return [
    ["token", "list", "--json"],
    ...["task.list", "context.list", "artifact.list"].map((tool) => ({ tool })),
    ...ids("tasks").map((id) => `/console/tasks/${id}`),
    ...ids("tasks").flatMap((task) => [
      ["checkpoints", "--task", task, "--json"],
      ...checkpointsIn(task).map(({ id }) => ({ tool: "checkpoint.diff", input: { id } })),
    ]),
    ...ids("questions").map((id) => `/console/questions/${id}`),
    ...ids("approvals").map((id) => `/console/approvals/${id}`),
    ...ids("artifacts").map((id) => ({ tool: "artifact.read", input: { id, limit: 20 } })),
    ...ids("traces").map((id) => ({ tool: "trace.get", input: { id } })),
    ...ids("outcomes", "traceId").map((traceId) => ({ tool: "call.wait", input: { traceId } })),
  ];
}

try {
  for (const write of [writeTasks, writeArtifacts, writeApprovals, writeOAuth, writeTraces]) await write();
} finally {
  server.kill();
}
const questions = copyStore();
const sample = { writtenAt: Date.now(), token: token.replace("tcrib_", "") };

// Delete the worktrees before recording the answers, because the test that replays the queries has no worktrees.
for (const folder of [root, join(process.env.HOME, ".local")]) rmSync(folder, { recursive: true });
mkdirSync("/srv/copy");
restore(release, "/srv/copy");
const answers = await answersIn("/srv/copy", sample, questions);
const lines = questions.map((question, index) => ({ question, answer: answers[index] }));
writeFileSync(join(release, "answers.jsonl"), [sample, ...lines].map((line) => `${JSON.stringify(line)}\n`).join(""));
