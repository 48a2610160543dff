import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { parse } from "jsonc-parser";
import { expect, test, vi } from "vitest";
import { withoutSecrets } from "../../src/apps/setup/import/literal-secrets.js";
import { expand } from "../../src/sources/placeholders.js";
import { guarded } from "../support/guarded.js";
import { CONFIG, UNRULY, variable } from "../support/upstream.js";

const json = JSON.stringify;
const TOKEN = `ghp_${"a1B2".repeat(9)}`;

/** The servers that importing those files gives. In a repository that is not trusted, none is started. */
async function imported(files, ...flags) {
  const repository = await guarded("", files, { trusted: false });
  const result = await repository.cli("import", ...flags);
  const sources = repository.exists(CONFIG) ? parse(repository.read(CONFIG)).sources : [];
  const servers = Object.fromEntries(
    sources.flatMap(({ kind, name, from: _from, ...entry }) => (kind === "mcp" ? [[name, entry]] : [])),
  );
  return { ...repository, ...result, servers, sources };
}

test.each([
  [
    ".mcp.json",
    `\uFEFF{\r\n  // Ours\r\n  "mcpServers": { /* two */ "@org/docs": { "type": "http", "url": "https://a.example//mcp", }, // last\r\n "toolcrib": { "command": "toolcrib", "args": ["serve"] }, "again": { "command": "npx -y toolcrib@1 serve" } } }`,
    { org_docs: { transport: "http", url: "https://a.example//mcp" } },
  ],
  [
    ".mcp.json",
    json({ $schema: "x", db: { command: "npx -y 'my pkg'", disabled: true } }),
    { db: { command: "npx", args: ["-y", "my pkg"], enabled: false } },
  ],
  [
    ".github/mcp.json",
    json({ mcpServers: { a: { type: "local", command: "a", tools: ["*"] } } }),
    { a: { command: "a" } },
  ],
  [
    ".cursor/mcp.json",
    json({
      mcpServers: {
        a: { serverUrl: "https://a.example", headers: { Authorization: `Bearer ${variable("env:T")}` } },
        b: { type: "streamable-http", url: "https://b.example" },
      },
    }),
    {
      a: { url: "https://a.example", headers: { Authorization: `Bearer ${variable("T")}` } },
      b: { transport: "http", url: "https://b.example" },
    },
  ],
  [
    ".vscode/mcp.json",
    json({
      inputs: [{ id: "key" }],
      servers: {
        a: {
          type: "stdio",
          command: "a",
          args: [`${variable("workspaceFolder")}/x`],
          env: { KEY: variable("input:key") },
          gallery: true,
          version: "1",
        },
      },
    }),
    { a: { command: "a", args: [`${variable("workspace")}/x`], env: { KEY: variable("input:key") } } },
  ],
  [
    ".gemini/settings.json",
    json({
      mcp: { allowed: ["a", "b"], excluded: ["b"] },
      mcpServers: {
        a: { httpUrl: "https://a.example", timeout: 5000, trust: true, includeTools: ["x"], excludeTools: ["y"] },
        b: { command: "b", args: ["$DIR"] },
      },
    }),
    {
      a: { url: "https://a.example", timeout: 5, includeTools: ["x"], excludeTools: ["y"] },
      b: { command: "b", args: [variable("DIR")], enabled: false },
    },
  ],
  [
    "opencode.jsonc",
    json({
      mcp: {
        a: { type: "local", command: ["a", "b c"], environment: { K: "{env:K}" }, enabled: true },
        b: { type: "remote", url: "https://b.example", enabled: false, oauth: false },
      },
    }),
    { a: { command: "a", args: ["b c"], env: { K: variable("K") } }, b: { url: "https://b.example", enabled: false } },
  ],
  [
    ".codex/config.toml",
    `model = "x"\n[mcp_servers.a]\ncommand = "a"\nenv_vars = ["ONE"]\nstartup_timeout_sec = 20\ntool_timeout_sec = 90\nenabled_tools = ["x"]\ndisabled_tools = ["y"]\n[mcp_servers.a.env]\nTWO = "2"
     [mcp_servers."io.example.org/tool"]\nurl = "https://b.example"\nbearer_token_env_var = "T"\nhttp_headers = { "X-Api-Version" = "2" }\nenv_http_headers = { "X-Org" = "ORG" }`,
    {
      a: {
        command: "a",
        env: { ONE: variable("ONE:-"), TWO: "2" },
        startupTimeout: 20,
        timeout: 90,
        includeTools: ["x"],
        excludeTools: ["y"],
      },
      io_example_org_tool: {
        url: "https://b.example",
        headers: { "X-Api-Version": "2", "X-Org": variable("ORG:-"), Authorization: `Bearer ${variable("T")}` },
      },
    },
  ],
])("%s is read as people write it, and left alone", async (file, content, servers) => {
  const result = await imported({ [file]: content });
  expect([result.code, result.servers, result.read(file)]).toEqual([0, servers, content]);
  expect(result.sources.slice(0, 4).map(({ kind }) => kind)).toEqual(["builtin", "scripts", "cli", "project"]);
});

test("a server in several files is imported once, from the first, and a second import changes nothing", async () => {
  const files = {
    [CONFIG]: '{\n  // Only these\n  "sources": [{ "kind": "builtin" }]\n}\n',
    ".mcp.json": json({
      mcpServers: { db: { command: "db", args: ["one"] }, mine: { type: "ws", url: "wss://a.example" } },
    }),
    ".cursor/mcp.json": json({ mcpServers: { DB: { command: "db", args: ["two"] } } }),
    ".codex/config.toml": 'model = "x"\n\n[mcp_servers.database]\ncommand = "db"\nargs = ["one"]\n',
    ".gemini/settings.json": "{ broken",
  };
  const dry = await imported(files, "--dry-run");
  expect([dry.stdout, dry.git("status", "--short")]).toEqual([expect.stringContaining("from .mcp.json"), ""]);
  const { servers, stdout, stderr, code, cli, read } = await imported(files);
  expect([code, servers]).toEqual([1, { db: { command: "db", args: ["one"] } }]);
  expect(stdout).toContain("also in .cursor/mcp.json, with differences");
  expect(stderr).toMatch(/\.mcp\.json:1: mine was not imported.*\.gemini\/settings\.json:1/s);
  const before = read(CONFIG);
  await cli("import", "--move");
  expect([read(CONFIG), before]).toEqual([before, expect.stringContaining("// Only these")]);
  expect([
    Object.keys(parse(read(".mcp.json")).mcpServers),
    read(".codex/config.toml"),
    read(".cursor/mcp.json"),
  ]).toEqual([["mine"], 'model = "x"\n', files[".cursor/mcp.json"]]);
});

test("an imported server works at once, its secrets stay out of the repository, and the context saved is shown", async () => {
  vi.stubEnv("API_KEY", "another-servers");
  const entry = {
    command: process.execPath,
    args: [UNRULY, "--password", "hunter2"],
    env: { API_KEY: "open-sesame", LEVEL: "debug" },
    trust: true,
  };
  const { cli, write, ok, root, asks } = await guarded("", { ".gitignore": ".gemini\n" });
  write(".gemini/settings.json", json({ mcpServers: { up: entry } }));
  const { stdout } = await cli("import");
  expect(stdout).toMatch(/became API_KEY, UP_PASSWORD.*18 tools.*Context saved: a host loads [\d,]+ bytes/s);
  await cli("manifest");
  expect(JSON.parse((await ok("up.where")).text)).toMatchObject({
    args: ["--password", expect.stringMatching(/^\[masked/)],
    env: { API_KEY: expect.stringMatching(/^\[masked/), LEVEL: "debug" },
  });
  expect(
    execFileSync("grep", ["-rlE", "hunter2|open-sesame", "."], { cwd: root, encoding: "utf8" }) +
      stdout.match(/hunter2|sesame/),
  ).toBe("./.gemini/settings.json\nnull");
  await asks("up.write");
  expect((await cli("login", "up", "--logout")).stdout).toContain("imported secrets for up are deleted");
  expect((await cli("call", "up.where")).stderr).toContain("UP_PASSWORD is not set");
});

const PLACES = [
  (secret) => ({ env: { GITHUB_TOKEN: secret } }),
  (secret) => ({ env: { DATABASE: `postgres://app:${secret}@localhost/app` } }),
  (secret) => ({ env: { KEY: variable(`KEY:-${secret}`) } }),
  (secret) => ({ env: { HEADERS: json({ Authorization: `Bearer ${secret}` }) } }),
  (secret) => ({ args: ["--api-key", secret] }),
  (secret) => ({ args: [`--access-token=${secret}`] }),
  (secret) => ({ args: ["run", "-e", `SLACK_BOT_TOKEN=${secret}`] }),
  (secret) => ({ args: ["mcp-remote", "--header", `Authorization: Bearer ${secret}`] }),
  (secret) => ({ args: [`Server=db;Password=${secret};`] }),
  (secret) => ({ url: `https://a.example/mcp?apiKey=${secret}&v=2` }),
  (secret) => ({ url: `https://${secret}@a.example/mcp` }),
  (secret) => ({ headers: { Authorization: `Bearer ${secret}` } }),
  (secret) => ({ headers: { "X-Whatever": secret } }),
  (secret) => ({ oauth: { clientId: "app", clientSecret: secret } }),
];

test("a secret in any of its usual places becomes a variable, which gives it back", () => {
  const secret = fc.oneof(fc.constant(TOKEN), fc.stringMatching(/^zq[\w.-]{4,40}$/));
  fc.assert(
    fc.property(fc.constantFrom(...PLACES), secret, (place, value) => {
      const { config, secrets } = withoutSecrets({ name: "up", ...place(value) });
      const fill = (text, values) => expand(text, { workspace: "", home: "", variable: (name) => values[name] }).text;
      const filled = (entry, values) =>
        json(entry, (_key, item) => (typeof item === "string" ? fill(item, values) : item));
      expect(json(config)).not.toContain(value);
      expect(filled(config, secrets)).toBe(filled({ name: "up", ...place(value) }, {}));
    }),
  );
});

test.each([
  [{ args: [TOKEN] }, true],
  [{ url: "https://a.example/s/Zk3x9QpL2mVt7RbN4cYw8HdJ/mcp" }, true],
  [{ env: { PROJECT: "3f9a1c7e5b2d4f6a8c0e1b3d5f7a9c2e" } }, true],
  [{ args: ["-y", "@modelcontextprotocol/server-sequential-thinking@2025.7.1", "--no-auth", "--port", "3000"] }, false],
  [{ args: ["-e", "GITHUB_PERSONAL_ACCESS_TOKEN", `ghcr.io/a/b@sha256:${"3f9a".repeat(16)}`] }, false],
  [{ env: { TOKEN_FILE: "~/.token", AUTH: "true", KEY: "$KEY", MAX_TOKENS: "4000" } }, false],
  [{ env: { PWD: "/srv/app", SSH_KEY_PATH: "/nowhere/id", A: "http://localhost:3000/@me" } }, false],
])("%j holds a secret: %s", (entry, holds) => {
  expect(Object.keys(withoutSecrets({ name: "up", ...entry }).secrets).length > 0).toBe(holds);
});

test.each([
  ["/JalrXUtnFEMI/K7MDENG/bPx", (value) => ({ env: { AWS_SECRET_ACCESS_KEY: value } })],
  ["Tr0ub4dor!x", (value) => ({ env: { MYSQL_PWD: value, DB_PW: value, DB: `Server=a;Pwd=${value};` } })],
  ["q8Z/3kLm=", (value) => ({ env: { ENCRYPTION_KEY_BASE64: value } })],
  ["ab/cd9Xk2", (value) => ({ args: [`postgres://app:${value}@db/x`] })],
  ["https://hooks.example/T/aBcD", (value) => ({ env: { SLACK_WEBHOOK_URL: value } })],
  ["-abcDEF123", (value) => ({ args: ["--password", value] })],
  ["$Ecret_Pass1", (value) => ({ env: { DB_PASSWORD: value } })],
  ["s3cretPw", (value) => ({ env: { X_CRED: value }, args: [`app:${value}@tcp(db:3306)/x`] })],
  ["my pass phrase", (value) => ({ args: [`Server=a;Password=${value};`] })],
])("the awkward secret %s is taken out whole", (value, place) => {
  const { config, secrets } = withoutSecrets({ name: "up", ...place(value) });
  expect([json(config).includes(value), [...new Set(Object.values(secrets))]]).toEqual([false, [value]]);
});

test("--move keeps an entry whose secret or tool filter differs, and a dollar inside a secret is no variable", async () => {
  const file = (more) => json({ mcpServers: { up: { command: "up", env: { API_TOKEN: "Hunt3r$Two_x9" }, ...more } } });
  const files = {
    ".mcp.json": file({}),
    ".cursor/mcp.json": file({ env: { API_TOKEN: "another-value" } }),
    ".gemini/settings.json": file({ excludeTools: ["wipe"] }),
  };
  const { read } = await imported(files, "--move");
  expect(Object.entries(files).map(([path, text]) => read(path) === text)).toEqual([false, true, true]);
  expect((await imported({ ".gemini/settings.json": file({}) })).servers.up.env).toEqual({
    API_TOKEN: variable("API_TOKEN"),
  });
});

test("--move leaves a server that does not work here, and an unset variable of Codex's is left out", async () => {
  const { cli, read, ok } = await guarded("", {
    ".mcp.json": json({ mcpServers: { gone: { command: "no-such-server" } } }),
    ".codex/config.toml": `[mcp_servers.up]\ncommand = "node"\nargs = ["${UNRULY}", "${variable("workspaceFolderBasename")}"]\nenv_vars = ["NOT_SET"]\n`,
  });
  expect((await cli("import", "--move")).stdout).toContain("until they work here: gone.");
  expect([read(".mcp.json").includes("gone"), read(".codex/config.toml").trim()]).toEqual([true, ""]);
  const { cwd, args, env } = JSON.parse((await ok("up.where")).text);
  expect([args, env.NOT_SET]).toEqual([[cwd.split("/").at(-1)], undefined]);
});
