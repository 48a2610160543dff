// Creates sample data for the console's screenshots, by making real calls in a made-up repository.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { startServer } from "../bench/client.mjs";

const SETTINGS = `[tasks]
ports = 1
env = { PORT = "{port}" }

[verify]
commands = ["node check.mjs"]

[sandbox]
mode = "off"

[[policy.rules]]
tool = "process.start"
decision = "allow"
`;

const TOTALS = `import type { Line } from "./invoice";

export function total(lines: Line[], taxRate: number): number {
  const net = lines.reduce((sum, line) => sum + line.price * line.quantity, 0);
  return net * (1 + taxRate);
}
`;

const DISCOUNTS = `/** The net amount after a discount. Tax is added later. */
export function discounted(net: number, percent: number): number {
  return net * (1 - percent / 100);
}
`;

const MIGRATE = `name: db.migrate
description: Apply pending migrations to the local database.
effect: write
input:
  type: object
  properties:
    to: { type: string }
  additionalProperties: false
run: [node, scripts/migrate.mjs, [--to, "{to}"]]
`;

const NEW_MIGRATE = `name: db.migrate
description: Apply pending migrations, or roll back to an earlier one.
effect: write
needs: { env: DATABASE_URL }
timeout: 600
input:
  type: object
  properties:
    to: { type: string }
    down: { type: boolean, description: Roll back instead. }
  additionalProperties: false
run: [node, scripts/migrate.mjs, [--to, "{to}"], [--down, "{down}"]]
`;

const DESIGN = `# Refunds

A refund is a new ledger entry, never an edit of the charge.

\`\`\`mermaid
flowchart LR
  Request --> Check{Within 30 days?}
  Check -->|yes| Ledger --> Provider
  Check -->|no| Review
\`\`\`

| State | Means |
| --- | --- |
| pending | sent to the provider |
| settled | confirmed by its webhook |
`;

const FILES = {
  "ai-workspace.toml": SETTINGS,
  ".toolcrib/tools/db.migrate.yaml": MIGRATE,
  "src/totals.ts": TOTALS,
  "src/invoice.ts": "export interface Line {\n  price: number;\n  quantity: number;\n}\n",
  "docs/refunds.md": DESIGN,
  "check.mjs": `import { existsSync } from "node:fs";\nprocess.exit(existsSync("src/webhooks.ts") ? 1 : 0);\n`,
  "serve.mjs": `import { createServer } from "node:http";\ncreateServer((_, r) => r.end()).listen(process.env.PORT, "127.0.0.1");\n`,
};

/** Adds an hour of made-up history to the `tallies` table, which is all that the charts read. Also hides the machine's name. */
function addHistory(root) {
  const db = new DatabaseSync(join(root, ".git/toolcrib/store.db"), { timeout: 5000 });
  const add = db.prepare(
    "insert or ignore into tallies (span, period, tool, band, calls, errors, totalMs) values (60000, ?, ?, ?, ?, ?, ?)",
  );
  const tools = { "fs.read": 3, "fs.search": 40, "fs.edit": 12, "shell.run": 900, "git.diff": 60, verify: 21_000 };
  for (let ago = 2; ago < 60; ago++)
    Object.entries(tools).forEach(([tool, usual], rank) => {
      const calls = Math.round(((1.3 + Math.sin(ago / 6)) * (6 + ((ago * 7) % 5))) / (rank + 1));
      const ms = usual * (ago % 6 ? 1 : 4);
      const period = (Math.floor(Date.now() / 60_000) - ago) * 60_000;
      if (calls)
        add.run(
          period,
          tool,
          Math.round(2 * Math.log2(ms + 1)),
          calls,
          +(rank > 1 && (ago + rank) % 11 === 0),
          ms * calls,
        );
    });
  db.exec("update messages set author = 'you'");
  db.close();
}

/** Makes the sample calls. Returns the console routes to take screenshots of, and `end`, which stops the portals. */
export async function playScene(bin, root, env) {
  for (const [path, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  for (const args of ["init -q -b main", "add --all", "commit -qm First"])
    execFileSync("git", args.split(" "), { cwd: root, env });
  const agents = await Promise.all(
    ["claude-code", "codex"].map((name) => startServer([bin, "serve"], root, { env, name })),
  );
  const as = (agent, taskSession) => (tool, input) =>
    agents[agent].use("call", { tool, input, taskSession }).then(
      (text) => JSON.parse(text.split("\n")[0]),
      (error) => JSON.parse(error.message.split("\n")[0]),
    );
  async function task(agent, title, stream) {
    const { taskSession, path } = (await as(agent, "none")("task.start", { title, stream })).data;
    const input = JSON.stringify({ session_id: taskSession, cwd: path });
    const hook = (event) =>
      execFileSync(process.execPath, [bin, "hook", agent ? "codex" : "claude", event], { cwd: path, env, input });
    hook("UserPromptSubmit");
    return Object.assign(as(agent, taskSession), { id: taskSession, stop: () => hook("Stop") });
  }

  await as(0, "none")("stream.start", { name: "billing" });
  await as(0, "none")("context.save", { text: "Run the migrations before the tests.", scope: "repo" });
  const cents = await task(0, "Keep amounts in cents", "billing");
  const refunds = await task(1, "Add partial refunds", "billing");
  const webhooks = await task(1, "Retry failed webhooks", "billing");
  const rollback = await task(0, "Make migrations reversible");

  await cents("context.save", { title: "Money.", text: "Amounts are integers, in cents.", scope: "stream" });
  await cents("fs.search", { pattern: "taxRate", path: "src" });
  await cents("fs.edit", {
    path: "src/totals.ts",
    old: "  return net * (1 + taxRate);",
    new: "  // Tax is rounded once, for the whole invoice.\n  return net + Math.round(net * taxRate);",
  });
  await cents("fs.edit", { path: "src/invoice.ts", old: "  price:", new: "  /** In cents. */\n  price:" });
  await cents("context.save", { text: "The PDF export still formats floats. It is next." });
  await cents("verify");
  await cents("process.start", { name: "web", command: "node serve.mjs" });
  await refunds("fs.write", { path: "src/totals.ts", content: `${TOTALS}\nexport const REFUND_DAYS = 30;\n` });
  await refunds("design.publish", { path: "docs/refunds.md" });
  await refunds("fs.write", { path: "docs/refunds.md", content: `${DESIGN}| failed | refused by the provider |\n` });
  const design = await refunds("design.publish", { path: "docs/refunds.md" });
  await webhooks("fs.write", { path: "src/webhooks.ts", content: "export const RETRIES = 5;\n" });
  await webhooks("verify");
  await webhooks("fs.read", { path: "src/queue.ts" });
  const report = await cents("task.report");
  const reads = ["src/totals.ts", "src/invoice.ts"].map((path) => ({ tool: "fs.read", input: { path } }));
  const batch = await rollback("batch", { calls: [...reads, { tool: "git.status" }, { tool: "git.log" }] });

  const discounts = await task(0, "Apply discounts before tax");
  const person = (...args) => execFileSync(process.execPath, [bin, ...args], { cwd: root, env });
  async function deliver(content, message) {
    await discounts("fs.write", { path: "src/discounts.ts", content });
    await discounts("verify");
    await discounts("git.commit", { message });
    return discounts("task.merge");
  }
  await deliver(DISCOUNTS, "Apply a discount to the net amount");
  person("tell", discounts.id, "A discount of 120% must not pay the customer.", "--at", "src/discounts.ts:3");
  await discounts("git.status");
  const merge = await deliver(
    DISCOUNTS.replace("net * (1 - percent / 100)", "Math.max(0, net * (1 - percent / 100))"),
    "Never go below zero",
  );
  const question = {
    question: "Should a partial refund also return its share of the shipping?",
    options: ["Yes, pro rata", "No"],
  };
  await agents[1]
    .use("call", { tool: "person.ask", input: question, taskSession: refunds.id, timeout: 0.5 })
    .catch(() => {});
  const edit = await rollback("fs.write", { path: ".toolcrib/tools/db.migrate.yaml", content: NEW_MIGRATE });
  const command = await webhooks("shell.run", { command: "npm install p-retry && npm test -- webhooks" });
  const logo = await task(1, "Put the logo on invoices");
  await logo("fs.write", { path: "src/logo.ts", content: 'export const LOGO = "logo.svg";\n' });
  await logo("verify");
  await logo("git.commit", { message: "Add the logo" });

  for (const stopped of [discounts, refunds, webhooks, rollback, logo]) stopped.stop();
  addHistory(root);

  return {
    routes: {
      review: `tasks/${discounts.id}`,
      merge: `approvals/${merge.data.approvalId}`,
      question: `tasks/${refunds.id}`,
      tasks: "tasks",
      grants: "approvals/grants",
      approvals: `approvals/${edit.data.approvalId}`,
      command: `approvals/${command.data.approvalId}`,
      task: `tasks/${cents.id}`,
      stream: "tasks?stream=billing",
      traces: "traces",
      trace: `traces/${batch.traceId}`,
      design: `artifacts/${design.data.artifactId}`,
      report: `artifacts/${report.data.artifactId}`,
      catalog: "catalog/linear.search?query=find+a+ticket",
      steering: "steering",
    },
    async end() {
      await cents("process.stop", { name: "web" });
      await Promise.all(agents.map((agent) => agent.stop()));
    },
  };
}
