import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test, vi } from "vitest";
import { PROJECT } from "../support/command.js";
import { connect } from "../support/mcp.js";
import { makeFolder } from "../support/repository.js";
import { serveOn } from "../support/sandbox.js";
import { isListening, pageAt } from "../support/servers.js";
import { withTasks } from "../support/tasks.js";

const WEB = `
  import { readFileSync, readdirSync } from "node:fs";
  import { createServer } from "node:http";
  import { frame } from "ui";
  createServer(async (_request, response) => {
    const pages = readdirSync("pages").map((name) => readFileSync("pages/" + name, "utf8"));
    const api = await fetch(process.env.API_URL).then((reply) => reply.text());
    response.end(frame([...pages, api].join(" ")));
  }).listen(process.env.PORT);
`;

const API = `
import database, http.server, os
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(database.query())
server = http.server.HTTPServer(("127.0.0.1", int(os.environ["API_PORT"])), Handler)
print("Serving")
server.serve_forever()
`;

const DATABASE = `
import os, urllib.request
def query():
    return urllib.request.urlopen(os.environ["DATABASE_SERVER"] + "/" + os.environ["DATABASE_NAME"]).read()
query()
`;

const json = JSON.stringify;
const MONOREPO = {
  ".gitignore": "node_modules\n.env*\n__pycache__\n",
  "package.json": json({
    private: true,
    scripts: { prepare: "husky", dev: "pnpm -r dev", test: "pnpm -r test", lint: "node --check apps/web/server.mjs" },
  }),
  "pnpm-workspace.yaml": "packages: [apps/*, packages/*]\n",
  ".husky/commit-msg": 'grep -q "^feat" "$1" || { echo "Start with feat" >&2; exit 1; }\n',
  "apps/web/package.json": json({
    name: "web",
    dependencies: { ui: "workspace:*" },
    scripts: { dev: "node server.mjs", test: "test -s .env.local" },
  }),
  "apps/web/server.mjs": WEB,
  "apps/web/pages/home": "home",
  "packages/ui/package.json": json({ name: "ui", version: "1.0.0", type: "module", main: "index.js" }),
  "packages/ui/index.js": 'export const frame = (text) => "<" + text + ">";\n',
  "services/api/pyproject.toml": '[project]\nname = "api"\n[tool.pytest.ini_options]\n',
  "services/api/app.py": API,
  "services/api/database.py": DATABASE,
  "scripts/create-db.sh": 'printf %s "$DATABASE_NAME" > "$DATABASES/$DATABASE_NAME"\n',
  "services/api/Makefile": "serve:\n\tpython3 app.py\n",
};

test("three tasks of a monorepo serve their own edits, outlive their portals, and leave nothing behind", async () => {
  vi.stubEnv("PATH", join(PROJECT, "node_modules/.bin") + delimiter + process.env.PATH);
  vi.stubEnv("npm_config_store_dir", makeFolder().root);
  vi.stubEnv("npm_config_offline", "true");
  // init proposes pytest only where Python can find it.
  vi.stubEnv("PYTHONPATH", makeFolder({ "pytest.py": "" }).root);
  const { root, cli, git, read, write, asks, answer, start } = await withTasks("", MONOREPO);
  execFileSync("pnpm", ["install", "--no-frozen-lockfile"], { cwd: root });
  write("apps/web/.env.local", "LOCAL=1");
  git("add", "--all");
  await cli("init", "--host", "claude");
  expect(read("ai-workspace.toml")).toContain(`[tasks]
setup = ["pnpm install --frozen-lockfile"]
copy = [".env*"]
env = { PORT = "{port}" }

[verify]
commands = [
  "pnpm run test",
  { command = "cd services/api && python3 -m pytest", paths = ["/services/api"] },
]
quick = ["pnpm run lint"]
`);
  git("add", "--all");
  git("commit", "--quiet", "--message=feat: wire agents");
  // The database server has a file for each database. Only a step outside the sandbox can create or drop one.
  const databases = makeFolder();
  const database = await serveOn("127.0.0.1", ({ url }, response) => response.end(databases.read(url.slice(1))));
  vi.stubEnv("DATABASE_SERVER", database.url);
  write(
    "ai-workspace.local.toml",
    `[tasks]
     setup = ["pnpm install --frozen-lockfile", { command = "sh scripts/create-db.sh", sandbox = false }]
     teardown = [{ command = 'rm "$DATABASES/$DATABASE_NAME"', sandbox = false }]
     env = { API_PORT = "{port2}", API_URL = "http://127.0.0.1:{port2}", DATABASE_NAME = "app_{snake_slug}", DATABASES = "${databases.root}" }
     [sandbox]
     hosts = ["${database.name}"]
     [verify]
     commands = ["pnpm run test", { command = "python3 services/api/database.py", paths = ["services/api"] }]`,
  );
  await cli("call", "stream.start", '{"name": "shop"}');
  // Each step that runs outside is approved once, for all later tasks.
  await answer(await asks("task.start", { title: "first", stream: "shop" }));
  const first = await start("first", { stream: "shop" });
  await answer(await first.asks("task.finish"));
  await first.ok("task.finish");

  async function agent(taskSession = undefined) {
    const portal = await connect(root);
    async function ok(tool, input = {}) {
      const envelope = await portal.call(tool, input, { taskSession });
      expect(envelope, `${tool}: ${json(envelope)}`).toMatchObject({ status: "ok" });
      taskSession ??= envelope.taskSession;
      return envelope.data;
    }
    return { portal, ok };
  }

  const names = ["cart", "login", "search"];
  const tasks = await Promise.all(
    names.map(async (name) => {
      const { portal, ok } = await agent();
      const task = await ok("task.start", { title: name, stream: "shop" });
      await ok("fs.write", { path: `apps/web/pages/new-${name}`, content: name });
      await ok("process.start", { name: "api", script: "serve", cwd: "services/api" });
      await ok("process.start", { name: "web", script: "dev" });
      await ok("process.wait", { name: "api", pattern: "Serving" });
      await ok("process.wait", { name: "web", port: task.ports[0] });
      return { ...task, portal };
    }),
  );
  const pages = () => Promise.all(tasks.map(({ ports }) => pageAt(ports[0])));
  const own = names.map((name) => `<home ${name} app_${name}>`);
  expect(await pages()).toEqual(own);

  process.kill(tasks[0].portal.transport.pid, "SIGKILL");
  await Promise.all(tasks.map(({ portal }) => portal.client.close()));
  expect(await pages()).toEqual(own);
  const marked = () =>
    execFileSync("ps", ["axeww"], { encoding: "utf8", maxBuffer: 1e8 })
      .split("\n")
      .filter((line) => line.includes(databases.root));
  expect(marked().length).toBeGreaterThanOrEqual(6);

  await Promise.all(
    tasks.map(async ({ taskSession }) => {
      const { portal, ok } = await agent(taskSession);
      expect((await ok("task.resume")).processes.map(({ name }) => name)).toEqual(["api", "web"]);
      expect((await ok("process.logs", { name: "api" })).text).toContain("GET /");
      await ok("verify");
      expect((await portal.call("git.commit", { message: "A page" }, { taskSession })).stderr).toContain(
        "Start with feat",
      );
      await ok("git.commit", { message: "feat: a page" });
      await ok("task.merge");
    }),
  );
  expect(
    (await cli("tasks")).stdout.match(/merged +- +\d+ min +none +passed +[\d.]+ [KM]iB +api.*, web/g),
  ).toHaveLength(3);
  expect((await cli("tasks", "--prune")).code).toBe(0);

  expect(git("ls-tree", "--name-only", "stream/shop:apps/web/pages").split("\n")).toHaveLength(4);
  expect(await Promise.all(tasks.flatMap(({ ports }) => ports.map(isListening)))).toEqual(Array(6).fill(false));
  expect([
    marked(),
    readdirSync(databases.root),
    readdirSync(join(process.env.XDG_STATE_HOME, "toolcrib/ports")),
  ]).toEqual([[], [], []]);
  expect([git("worktree", "list").split("\n").length, readdirSync(join(root, ".git/toolcrib/workplaces"))]).toEqual([
    1,
    [],
  ]);
});
