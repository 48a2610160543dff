import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { hostname } from "node:os";
import { expect, onTestFinished, test, vi } from "vitest";
import { locateRepository } from "../../src/base/git/repository.js";
import { setTrust } from "../../src/policy/trust.js";
import { toolcrib } from "../support/command.js";
import { startConsole } from "../support/console.js";
import { PROMPT } from "../support/guarded.js";
import { connect } from "../support/mcp.js";
import { describeOnPostgres, queryPostgres, useDatabase, useRelay } from "../support/postgres.js";
import { makeFolder, makeRepository } from "../support/repository.js";
import { addRemote, commitIn } from "../support/tasks.js";
import { atTerminal } from "../support/terminal.js";
import { open, openRepository } from "../support/workspace.js";

const MAY_PUBLISH = '[policy]\npublish = "allow"\n';

async function machine(clone) {
  setTrust(locateRepository(clone.root), true);
  const portal = await open(clone.root);
  const inTask = (taskSession) => ({
    taskSession,
    ok: (tool, input = undefined) => portal.ok(tool, input, { taskSession }),
    call: (tool, input = undefined) => portal.call(tool, input, { taskSession }),
    fails: (code, tool, input = undefined) => portal.fails(code, tool, input, { taskSession }),
    async commit(path) {
      await this.ok("fs.write", { path, content: path });
      await this.ok("verify");
      await this.ok("git.commit", { message: `Write ${path}` });
    },
  });
  const start = async (input) => {
    const { taskSession, path, branch } = await portal.ok("task.start", input);
    return { ...inTask(taskSession), path, branch };
  };
  return { ...clone, ...portal, inTask, start };
}

/** Two clones with one remote and one database. */
async function team(settings = "", check = "true") {
  const url = await useDatabase();
  const first = makeRepository({ "ai-workspace.toml": `${settings}[verify]\ncommands = [${JSON.stringify(check)}]\n` });
  const { remote, teammate } = addRemote(first);
  return { url, remote, a: await machine(first), b: await machine(teammate) };
}

describeOnPostgres("machines that share a database", () => {
  test("meet on origin, whatever other remotes a clone pulls from or pushes to", async () => {
    const { a, b, remote } = await team(MAY_PUBLISH);
    const other = makeFolder();
    other.git("clone", "--quiet", "--bare", remote.root, ".");
    const before = other.git("for-each-ref");
    a.git("remote", "add", "--fetch", "upstream", other.root);
    a.git("branch", "--set-upstream-to=upstream/main", "main");
    a.git("config", "remote.pushDefault", "upstream");
    await a.ok("stream.start", { name: "s" });
    const merged = await a.start({ title: "Merged", stream: "s" });
    await merged.commit("first");
    await merged.ok("task.merge");
    expect(remote.git("show", "stream/s:first")).toBe("first");
    for (const [name, from, to] of [
      ["there", a, b],
      ["back", b, a],
    ]) {
      const task = await from.start({ title: name, stream: "s" });
      await task.commit(name);
      await task.ok("task.push");
      await to.ok("task.resume", { id: task.taskSession });
      await to.inTask(task.taskSession).ok("fs.read", { path: name });
    }
    expect(other.git("for-each-ref")).toBe(before);
  });

  test("hand a task over through the remote, and decide each other's requests", async () => {
    const { a, b, remote } = await team();
    const task = await a.start({ title: "Round totals" });
    const { taskSession: id, branch } = task;
    const onB = b.inTask(id);
    await task.commit("first");
    expect((await task.ok("task.handoff", { note: "The second file is left." })).warnings).toHaveLength(1);

    expect((await b.ok("task.list")).tasks).toMatchObject([{ taskSession: id, machine: hostname(), path: "" }]);
    expect(await b.workspace.getSteering()).toContain(`Round totals, on ${hostname()}`);
    expect((await onB.fails("NOT_FOUND", "fs.write", { path: "x", content: "" })).next).toContain("task.resume");
    expect((await onB.fails("CONFLICT", "task.resume")).next).toContain("task.push");
    await onB.fails("CONFLICT", "task.finish");
    expect([
      (await b.ok("task.cleanup")).removed,
      existsSync(`${task.path}/first`),
      existsSync(`${task.path}/x`),
    ]).toEqual([[], true, false]);

    const { approvalId } = (await task.call("task.push")).data;
    const { output } = await atTerminal(b.root, ["approve", approvalId], { answers: [[PROMPT, "t"]] });
    expect(output).toContain("Write first");
    await task.ok("task.push");
    const grants = async ({ root }) => JSON.parse((await toolcrib(root, ["grants", "--json"])).stdout).grants;
    expect([await grants(a), await grants(b)]).toMatchObject([[{ taskSession: id }], []]);
    expect((await task.ok("task.handoff")).warnings).toBeUndefined();

    b.git("fetch", "--quiet");
    const server = await startConsole(b.root);
    const { from, to } = (await server.get(`tasks/${id}`)).unmerged;
    expect((await server.get(`tasks/${id}/diff?from=${from}&to=${to}`))[0].text).toContain("+first");

    const resumed = await b.ok("task.resume", { id });
    expect(resumed).toMatchObject({
      notes: [{ text: "The second file is left." }],
      verification: { passed: true, current: true },
    });
    expect(resumed.text).toContain("+first");
    expect((await b.ok("artifact.read", { id: resumed.verification.artifactId })).text).toContain("Tree: ");
    await task.fails("NOT_FOUND", "fs.list");
    await (await open(task.path)).fails("NOT_FOUND", "fs.write", { path: "lost", content: "" });

    await onB.commit("second");
    const merge = (await onB.call("task.merge")).data;
    expect(merge.preview).toContain("into main, and push that to origin");
    await atTerminal(a.root, ["approve", merge.approvalId], { answers: [[PROMPT, "y"]] });
    expect(await onB.ok("task.merge")).toMatchObject({ pushedTo: "origin", commit: remote.git("rev-parse", "main") });
    await onB.ok("task.finish");
    expect([b.read("second"), (await a.ok("task.list")).tasks]).toEqual(["second", []]);
    expect((await a.ok("trace.list", { tool: "fs.write", status: "ok" })).traces).toHaveLength(2);
    await a.ok("task.cleanup", {}, { taskSession: "none" });
    expect([existsSync(task.path), a.git("branch", "--list", branch)]).toEqual([false, ""]);
  });

  test("take a task back with what the other pushed, and keep what was never pushed", async () => {
    const { a, b } = await team(MAY_PUBLISH);
    await a.ok("stream.start", { name: "unpushed" });
    const onA = await a.start({ title: "Back and forth", stream: "unpushed" });
    const onB = b.inTask(onA.taskSession);
    const moveTo = async (from, to, file) => {
      await from.commit(file);
      await from.ok("task.push");
      return to.ok("task.resume");
    };
    await moveTo(onA, onB, "one");
    expect((await moveTo(onB, onA, "two")).path).toBe(onA.path);
    expect(readFileSync(`${onA.path}/two`, "utf8")).toBe("two");

    await onA.commit("only-here");
    await onB.ok("task.resume");
    expect((await moveTo(onB, onA, "three")).warnings.join()).toContain("task.sync");
    await onB.ok("task.resume");
    await onB.ok("task.merge");
    await onB.ok("task.finish");
    expect((await a.ok("task.cleanup", {}, { taskSession: "none" })).warnings.join()).toContain("Write only-here");
    expect(existsSync(`${onA.path}/only-here`)).toBe(true);
  });

  test("merge through one queue, and verify together what waits together", async () => {
    const log = makeFolder().path("log");
    const { a, b, remote } = await team("", `echo in >> ${log}; ls; sleep 2; echo out >> ${log}`);
    await a.ok("stream.start", { name: "s" });
    const first = await a.start({ title: "Same", stream: "s" });
    await first.commit("zero");
    const rest = [await a.start({ title: "Same", stream: "s" })];
    await first.ok("task.merge");
    rest.push(...(await Promise.all([b, b, a].map((each) => each.start({ title: "Same", stream: "s" })))));
    expect(new Set(rest.map(({ branch }) => branch)).size).toBe(4);
    for (const [index, task] of rest.entries()) await task.commit(`file${index}`);
    const earlier = readFileSync(log, "utf8").length;
    await Promise.all(rest.map((task) => task.ok("task.merge")));
    expect(readFileSync(log, "utf8").slice(earlier)).toMatch(/^(in\nout\n){1,2}$/);
    expect(remote.git("for-each-ref", "refs/toolcrib")).toBe("");
    expect(remote.git("ls-tree", "--name-only", "stream/s")).toContain("file0\nfile1\nfile2\nfile3\nzero");

    commitIn(b, "on-main");
    b.git("push", "--quiet");
    const { commit } = await a.ok("stream.sync", { name: "s" });
    expect([
      remote.git("rev-parse", "stream/s"),
      a.git("rev-parse", "stream/s"),
      remote.git("show", "stream/s:on-main"),
    ]).toEqual([commit, commit, "on-main"]);
  });

  test("push no commit of the person's own with a merge, and nothing where the remote or the policy refuses", async () => {
    const { a, b, remote } = await team(MAY_PUBLISH);
    const task = await a.start({ title: "Land" });
    await task.commit("work");
    commitIn(a, "private");
    remote.write("hooks/pre-receive", "#!/bin/sh\necho protected; exit 1\n", 0o755);
    expect((await task.fails("DENIED", "task.merge")).next).toContain("task.pr");
    remote.write("hooks/pre-receive", "#!/bin/sh\n");
    expect((await task.ok("task.merge")).warnings.join()).toContain("commits of its own");
    expect(remote.git("ls-tree", "--name-only", "main")).toBe("ai-workspace.toml\nwork");

    await b.ok("stream.start", { name: "s" });
    b.write("ai-workspace.local.toml", '[policy]\npublish = "deny"\n');
    await b.fails("DENIED", "stream.sync", { name: "s" });
  });

  test("see another machine's call as running, and as interrupted once its portal is killed", async () => {
    const { a, b } = await team();
    const { call, transport } = await connect(a.root);
    call("shell.run", { command: "touch x; sleep 60" }).catch(() => {});
    const statuses = async () => (await b.ok("trace.list", { tool: "shell.run" })).traces.map(({ status }) => status);
    await expect.poll(statuses).toEqual(["running"]);
    process.kill(transport.pid, "SIGKILL");
    await expect.poll(statuses).toEqual(["interrupted"]);
  });
});

describeOnPostgres("a portal on PostgreSQL", () => {
  test("keeps repositories apart, hides the address from commands, and leaves a newer store alone", async () => {
    const url = await useDatabase();
    const one = await openRepository({ one: "" });
    const two = await openRepository({ two: "" });
    await one.ok("context.save", { text: "Only in one." });
    expect((await two.ok("context.list")).notes).toEqual([]);
    expect((await one.ok("shell.run", { command: "echo [$TOOLCRIB_DATABASE_URL]" })).text).toBe("[]\n");
    expect(one.exists(".git/toolcrib/store.db")).toBe(false);

    for (const { nspname } of await queryPostgres(
      url,
      "select nspname from pg_namespace where nspname like 'toolcrib%'",
    ))
      await queryPostgres(url, `update ${nspname}.repository set version = 999`);
    expect((await (await open(one.root)).fails("CONFIG_ERROR", "fs.list")).message).toContain("newer toolcrib");
    vi.stubEnv("TOOLCRIB_DATABASE_URL", "");
    expect(await (await open(one.root)).workspace.getSteering()).toContain("TOOLCRIB_DATABASE_URL");
  });

  test("refuses changes while the database is down, goes on reading, and recovers with every trace", async () => {
    const { cut, mend } = await useRelay(await useDatabase());
    cut();
    const { ok, fails, call, workspace, exists, write } = await openRepository({ a: "1" });
    const change = { path: "b", content: "" };
    expect((await fails("UNAVAILABLE", "fs.write", change)).message).toMatch(/database .* ECONNREFUSED/);
    expect(await workspace.getSteering()).toContain("cannot be used");
    await mend();
    const { taskSession, path } = await ok("task.start", { title: "Outage" });
    await ok("fs.read", { path: "a" }, { taskSession });

    const slow = call(
      "shell.run",
      { command: "touch began; until [ -e go ]; do sleep 0.02; done" },
      { taskSession: "none" },
    );
    await expect.poll(() => exists("began")).toBe(true);
    cut();
    write("go", "");
    expect((await slow).status).toBe("ok");
    await fails("UNAVAILABLE", "fs.write", change, { taskSession });
    await ok("fs.read", { path: "a" }, { taskSession });
    expect([exists("b"), existsSync(`${path}/b`)]).toEqual([false, false]);
    await mend();
    await ok("fs.write", change, { taskSession });
    const { traces } = await ok("trace.list");
    expect(traces.map(({ tool, status }) => `${tool} ${status}`).reverse()).toEqual([
      "fs.write error",
      "task.start ok",
      "fs.read ok",
      "shell.run ok",
      "fs.write error",
      "fs.read ok",
      "fs.write ok",
    ]);
  });

  test("keeps traces on disk if the portal exits while the database is down, and sends them later", async () => {
    const { cut, mend } = await useRelay(await useDatabase());
    const { root } = makeRepository({ a: "1" });
    cut();
    expect((await toolcrib(root, ["call", "fs.read", '{"path": "a"}'])).code).toBe(0);
    await mend();
    const tools = async () =>
      JSON.parse((await toolcrib(root, ["traces", "--json"])).stdout).traces.map(({ tool }) => tool);
    await tools();
    expect((await tools()).filter((tool) => tool === "fs.read")).toEqual(["fs.read"]);
  });

  test("prints the result of a change made from a terminal", async () => {
    // Through a relay, the server's goodbye comes late enough for a process that does not wait for it to end first.
    await useRelay(await useDatabase());
    const { root } = makeRepository();
    const { stdout } = await toolcrib(root, ["call", "fs.write", '{"path": "written", "content": ""}']);
    expect(stdout).toContain("written");
  });

  test("says what is wrong with an address, and never shows its password", async () => {
    const url = new URL(await useDatabase());
    Object.assign(url, { password: "hunter2hunter2", pathname: "missing" });
    for (const [address, code] of [
      [url.href, "UNAVAILABLE"],
      [`${url.href}?sslmode=verify-full`, "UNAVAILABLE"],
      ["mysql://me:hunter2hunter2@127.0.0.1/db", "CONFIG_ERROR"],
    ]) {
      vi.stubEnv("TOOLCRIB_DATABASE_URL", address);
      const error = await (await openRepository()).fails(code, "fs.write", { path: "a", content: "" });
      expect(error.next).toContain("correct TOOLCRIB_DATABASE_URL");
      expect(JSON.stringify(error)).not.toMatch(/hunter2|masked/);
    }
  });

  test("masks the database's password where it stands alone", async () => {
    vi.stubEnv(
      "TOOLCRIB_DATABASE_URL",
      Object.assign(new URL(await useDatabase()), { password: "hunter2 hunter2" }).href,
    );
    const { ok } = await openRepository();
    await ok("context.save", { text: "It is hunter2 hunter2, or hunter2%20hunter2." });
    expect((await ok("context.list")).notes[0].text).toMatch(/^It is \[masked by \w+\], or \[masked by \w+\]\.$/);
  });

  test("leaves no connection open when it lacks the password that the server asks for", async () => {
    const asking = (step, text) => Buffer.from(`R\0\0\0${String.fromCharCode(8 + text.length, 0, 0, 0, step)}${text}`);
    const server = createServer((socket) => {
      const questions = [asking(10, "SCRAM-SHA-256\0\0"), asking(11, "r=nonce")];
      socket.on("error", () => {}).on("data", () => socket.write(questions.shift() ?? ""));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    vi.stubEnv("TOOLCRIB_DATABASE_URL", `postgres://me@127.0.0.1:${server.address().port}/db`);
    const error = await (await openRepository()).fails("UNAVAILABLE", "fs.write", { path: "a", content: "" });
    await expect.poll(() => new Promise((count) => server.getConnections((_, open) => count(open)))).toBe(0);
    expect(error.next).toContain("correct TOOLCRIB_DATABASE_URL");
  });

  test("store copy brings back no revoked token, and keeps two clones' tasks of one branch name apart", async () => {
    const first = makeRepository();
    const clones = [first, addRemote(first).teammate];
    const tasks = [];
    for (const clone of clones) {
      const { start, workspace } = await machine(clone);
      tasks.push(await start({ title: "Same" }));
      await workspace.close();
    }
    await toolcrib(first.root, ["token", "create", "leaked"]);
    await useDatabase();
    await toolcrib(first.root, ["store", "copy"]);
    expect((await toolcrib(first.root, ["token", "revoke", "leaked"])).code).toBe(0);
    await toolcrib(first.root, ["store", "copy"]);
    expect((await toolcrib(first.root, ["token", "list"])).stdout).not.toContain("leaked");

    const { stderr } = await toolcrib(clones[1].root, ["store", "copy"]);
    first.git("push", "--quiet", "origin", tasks[0].branch);
    const error = await (await open(clones[1].root)).fails("CONFLICT", "task.resume", { id: tasks[0].taskSession });
    expect(error.message).toContain(tasks[1].taskSession);
    expect(stderr).toContain(`task/same is the branch of ${tasks[0].taskSession} and ${tasks[1].taskSession}`);
  });

  test("store copy moves two machines' stores there whole, and can be repeated", async () => {
    const first = makeRepository({ "ai-workspace.toml": '[verify]\ncommands = ["true"]\n' });
    const clones = [first, addRemote(first).teammate];
    const a = await machine(clones[0]);
    const b = await machine(clones[1]);
    const task = await a.start({ title: "Before" });
    await task.commit("work");
    await task.ok("context.save", { text: "A note\0 with NUL" });
    const { approvalId } = (await task.call("task.push")).data;
    const once = [{ name: "plan", text: "from a" }, { requestId: "r" }];
    const saved = [await a.ok("artifact.save", ...once), await b.ok("artifact.save", { name: "plan", text: "from b" })];
    const view = async ({ ok }) => [
      await ok("task.list"),
      await ok("context.list", {}, { taskSession: task.taskSession }),
      await ok("trace.list", { tool: "fs.*" }),
      await ok("trace.list", { tool: "task.push" }),
    ];
    const before = await view(a);
    await Promise.all([a, b].map(({ workspace }) => workspace.close()));
    expect((await toolcrib(a.root, ["store", "copy"])).stderr).toContain("TOOLCRIB_DATABASE_URL is not set");

    await useDatabase();
    const copy = async ({ root }) =>
      Object.values(JSON.parse((await toolcrib(root, ["store", "copy", "--json"])).stdout).counts);
    for (const clone of clones) expect((await copy(clone)).filter(({ added, total }) => added !== total)).toEqual([]);
    expect((await copy(a)).filter(({ added }) => added > 0)).toEqual([]);
    const after = await open(a.root);
    expect(await view(after)).toEqual(before);
    expect(await after.ok("artifact.save", ...once)).toEqual(saved[0]);
    expect(await Promise.all(saved.map(async ({ id }) => (await after.ok("artifact.read", { id })).text))).toEqual([
      "from a",
      "from b",
    ]);
    await atTerminal(b.root, ["approve", approvalId], { answers: [[PROMPT, "y"]] });
    await after.ok("task.push", {}, { taskSession: task.taskSession });
  });
});
