import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { connect } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { PROJECT } from "../support/command.js";
import { describeOnPostgres, useDatabase } from "../support/postgres.js";
import { makeFolder } from "../support/repository.js";
import { describeSandboxed, inTask, serveOn, useHome } from "../support/sandbox.js";
import { pageAt, SERVER } from "../support/servers.js";
import { commitIn, withStream } from "../support/tasks.js";

const connectTo = (port) => `node -e 'require("net").connect(${port}, "127.0.0.1", () => process.exit(0))'`;

/** A private npm registry with one package, whose file is on the host `files`. */
async function registryWith(token, files = undefined) {
  const folder = makeFolder({ "package/package.json": '{"name": "tiny", "version": "1.0.0"}' });
  const tarball = execFileSync("tar", ["-cz", "package"], { cwd: folder.root });
  const sendFile = (_request, response) => response.end(tarball);
  const downloads = files && (await serveOn(files, sendFile));
  const registry = await serveOn("127.0.0.1", (request, response) => {
    if (request.headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end("{}");
    if (request.url.endsWith(".tgz")) return sendFile(request, response);
    const version = { name: "tiny", version: "1.0.0", dist: { tarball: `${(downloads || registry).url}/tiny.tgz` } };
    return response.end(
      JSON.stringify({ name: "tiny", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } }),
    );
  });
  const npmrc = (written = token) =>
    `registry=${registry.url}\n//127.0.0.1:${registry.port}/:_authToken=${written}\naudit=false\nupdate-notifier=false\n`;
  // npm passes its own settings on to the scripts that it runs, such as this suite.
  for (const name of Object.keys(process.env)) if (/^npm_config_/i.test(name)) vi.stubEnv(name, undefined);
  return { registry, downloads, npmrc };
}

describeSandboxed("the sandbox's network", () => {
  test.for([
    ["another host", "127.0.0.2", ({ url }) => `curl -fsS ${url}`],
    ["another host, through a tunnel", "127.0.0.2", ({ url }) => `curl -fsS --proxytunnel ${url}`],
    ["a port on localhost", "127.0.0.1", ({ port }) => connectTo(port)],
    ["that port, from a program that does not name it", "127.0.0.1", ({ port }) => `${connectTo(port)} 2>/dev/null`],
  ])("refuses %s and names it, until a person allows it once or for the task", async ([, host, commandFor]) => {
    const server = await serveOn(host);
    const connections = vi.fn();
    server.server.on("connection", connections);
    const { repository, task } = await inTask();
    const command = commandFor(server);
    const { data, error } = await task.call("shell.run", { command });
    expect([data.blocked, error.next, connections.mock.calls]).toEqual([
      [server.name],
      expect.stringContaining("hosts"),
      [],
    ]);

    const again = { command, hosts: data.blocked };
    const request = await task.asks("shell.run", again);
    expect([request.reason, request.preview]).toEqual([
      `May this task reach ${server.name}?`,
      expect.stringContaining("in the sandbox"),
    ]);
    await repository.answer(request);
    await task.ok("shell.run", again);
    await task.fails("COMMAND_FAILED", "shell.run", { command });
    await repository.answer(await task.asks("shell.run", again), "t");
    await task.ok("shell.run", { command });
    await (await repository.start("B")).fails("COMMAND_FAILED", "shell.run", { command });
  });

  test("the settings name hosts, and network = false closes even those", async () => {
    const [near, far] = [await serveOn("127.0.0.1"), await serveOn("127.0.0.2")];
    const { repository, task, sh } = await inTask(`[sandbox]\nhosts = ["LOCALHOST:${near.port}", "${far.url}/path"]\n`);
    expect(await sh(`curl -fsS ${near.url} ${far.url}`)).toBe("servedserved");
    repository.write("ai-workspace.local.toml", "[sandbox]\nnetwork = false\n");
    expect((await task.call("shell.run", { command: `curl -fsS ${far.url}` })).data.blocked).toEqual([far.name]);
    await task.fails("VALIDATION_ERROR", "shell.run", { command: "make", hosts: ["localhost"] });
  });

  test("a Unix socket is named too, and asked about with a warning", async () => {
    const socket = useHome().path("daemon.sock");
    const server = createHttpServer((_request, response) => response.end("served"));
    await once(server.listen(socket), "listening");
    onTestFinished(() => server.close());
    const { repository, task, sh } = await inTask();
    const command = `curl -fsS --noproxy '*' --unix-socket ${socket} http://daemon/`;
    expect((await task.call("shell.run", { command })).data.blocked).toEqual([socket]);
    const request = await task.asks("shell.run", { command, hosts: [socket] });
    expect(request.reason).toContain("everything on this machine");
    await repository.answer(request);
    expect(await sh(command, { hosts: [socket] })).toBe("served");
  });

  test("a read by gh writes its cache and reaches the keyring, and other commands do not reach it", async () => {
    const home = useHome();
    const bus = `/tmp/toolcrib-test-${process.pid}.bus`;
    const keyring = createHttpServer((_request, response) => response.end("logged in"));
    await once(keyring.listen(bus), "listening");
    onTestFinished(() => keyring.close());
    const askKeyring = `curl -fsS --noproxy '*' --unix-socket ${bus} http://keyring/`;
    const bin = makeFolder();
    const gh = `#!/bin/sh -e\nmkdir -p ~/.cache/gh\n${askKeyring} > ~/.cache/gh/run-log\ncat ~/.cache/gh/run-log\n`;
    bin.write("gh", gh, 0o755);
    vi.stubEnv("PATH", `${bin.root}:${process.env.PATH}`);
    vi.stubEnv("DBUS_SESSION_BUS_ADDRESS", `unix:path=${bus},guid=1`);
    const { task, sh } = await inTask();
    expect([await sh("gh run view 1 --log-failed"), home.exists(".cache/gh")]).toEqual(["logged in", false]);
    await task.fails("COMMAND_FAILED", "shell.run", { command: askKeyring });
  });

  describeOnPostgres("with a real PostgreSQL", () => {
    test("a suite that needs it asks once, up to the merge", async () => {
      const url = new URL(await useDatabase());
      vi.stubEnv("TOOLCRIB_DATABASE_URL", undefined);
      const suite = `
        const client = new (require("${PROJECT}node_modules/pg").Client)(process.env.DATABASE_URL);
        client.connect().then(() => client.query("select 1")).then(() => client.end());`;
      const settings = `[tasks]\nenv = { DATABASE_URL = "${url}" }\n[sandbox]\nreadable = ["${PROJECT}node_modules"]\n`;
      const repository = await withStream(settings, {
        "package.json": '{"scripts": {"test": "node suite.js"}}',
        "suite.js": suite,
      });
      const task = await repository.start("A");
      const { blocked: hosts } = (await task.call("verify")).data;
      expect(hosts).toEqual([`localhost:${url.port || 5432}`]);
      await repository.answer(await task.asks("verify", { hosts }), "t");
      await task.ok("run.test");
      await task.deliver("a");
      repository.git("switch", "--quiet", "stream/s");
      commitIn(repository, "theirs");
      expect((await task.ok("task.merge")).verified).toBe(true);
    });
  });

  test("a merge uses its task's grants", async () => {
    const { port, name } = await serveOn("127.0.0.1");
    const repository = await withStream(`[verify]\ncommands = ["curl -fsS localhost:${port}"]\n`);
    const task = await repository.start("A");
    repository.git("switch", "--quiet", "stream/s");
    commitIn(repository, "theirs");
    await repository.answer(await task.asks("verify", { hosts: [name] }), "t");
    await task.deliver("a");
    expect((await task.ok("task.merge")).verified).toBe(true);
  });

  test("it goes through the person's own proxy", async () => {
    const target = await serveOn("127.0.0.2");
    const proxy = await serveOn("127.0.0.1", (_request, response) => response.end("forwarded "));
    const logins = [];
    proxy.server.on("connect", ({ headers }, client) => {
      logins.push(headers["proxy-authorization"]);
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client
        .on("error", () => {})
        .pipe(connect(target.port, "127.0.0.2"))
        .pipe(client);
    });
    for (const name of ["http_proxy", "https_proxy"]) vi.stubEnv(name, proxy.url.replace("//", "//me:pw@"));
    const { sh } = await inTask(`[sandbox]\nhosts = ["${target.name}"]\n`);
    expect([await sh(`curl -fsS ${target.url}; curl -fsS --proxytunnel ${target.url}`), logins]).toEqual([
      "forwarded served",
      [`Basic ${btoa("me:pw")}`],
    ]);
  });

  test.for(["in the file", "in a variable"])(
    "a private registry works with its token %s, which only the install has",
    async (where) => {
      const token = "token-of-the-registry";
      const { registry, npmrc } = await registryWith(token);
      vi.stubEnv("REGISTRY_TOKEN", where === "in the file" ? "" : token);
      const home = useHome({
        ".npmrc": npmrc(where === "in the file" ? token : `\${REGISTRY_TOKEN}`),
        ".npm/mine": "",
      });
      const peek = `node -p 'Buffer.from(fs.readFileSync(os.homedir() + "/.npmrc") + process.env.REGISTRY_TOKEN).toString(process.argv[1])'`;
      const { repository, sh } = await inTask("", { "package.json": "{}" });
      expect(await sh(`npm install tiny >&2; ls node_modules; ${peek} utf8`)).toMatch(/^tiny\n.*\[masked/s);
      expect(atob(await sh(`${peek} base64`))).toMatch(/_authToken=\n.*undefined$/s);

      registry.seen.length = 0;
      await (await repository.start("B")).ok("shell.run", { command: "npm install --offline tiny" });
      await sh("rm -rf ~/.npm/* ~/.cache/*");
      expect([registry.seen, home.exists(".npm/mine"), home.exists(".npm/_cacache")]).toEqual([[], true, false]);
    },
  );

  test("a registry in a task's own files is not allowed, and a download host is asked once for all repositories", async () => {
    const { downloads, npmrc } = await registryWith("token-of-the-registry", "127.0.0.2");
    useHome({ ".npmrc": npmrc() });
    const files = { "package.json": "{}", ".npmrc": `@own:registry=${downloads.url}\n` };
    const { repository, task, sh } = await inTask("", files);
    const command = "npm install --replace-registry-host=never tiny";
    expect((await task.call("shell.run", { command })).data.blocked).toEqual([downloads.name]);
    const request = await task.asks("shell.run", { command, hosts: [downloads.name] });
    expect(request.reason).toContain("all your repositories");
    await repository.answer(request);
    await sh(command, { hosts: [downloads.name] });
    const other = await inTask("", files);
    await other.sh(command);
    await other.task.fails("COMMAND_FAILED", "shell.run", { command: `curl -fsS ${downloads.url}` });
  });

  test("a dev server on any port is reached from outside and from its own task, though two tasks choose the same", async () => {
    const taken = await serveOn("127.0.0.1");
    const { repository, task, sh } = await inTask("", { "server.js": SERVER, "page.txt": "main" });
    const other = await repository.start("B");
    await other.ok("fs.write", { path: "page.txt", content: "other" });
    const ports = [];
    for (const each of [task, other]) {
      await each.ok("process.start", { name: "web", command: `PORT=${taken.port} node server.js` });
      ports.push((await each.ok("process.wait", { name: "web" })).port);
    }
    expect(await Promise.all(ports.map(pageAt))).toEqual(["main", "other"]);
    expect(await sh(`curl -fsS localhost:${ports[0]} localhost:${taken.port}`)).toBe("mainmain");
    await task.fails("COMMAND_FAILED", "shell.run", { command: `curl -fsS localhost:${ports[1]}` });
    for (const each of [task, other]) await each.ok("process.stop", { name: "web" });
  });

  test("a background process is told to stop before it is killed, and its log names what was blocked", async () => {
    const { url, name } = await serveOn("127.0.0.2");
    const { task } = await inTask();
    await task.ok("process.start", {
      name: "a",
      command: `curl -s ${url}; trap 'sleep 0.2; echo tidied; exit' TERM; echo up; sleep 60 & wait`,
    });
    expect((await task.ok("process.wait", { name: "a", pattern: "up" })).blocked).toEqual([name]);
    await task.ok("process.stop", { name: "a" });
    expect((await task.ok("process.logs", { name: "a" })).text).toContain("tidied");
  });
});
