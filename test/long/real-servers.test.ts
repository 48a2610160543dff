import { expect, test } from "vitest";
import { which } from "../../src/base/process/which.js";
import { everythingOver, onStdio, variable, withServers } from "../support/upstream.js";

test.each(["stdio", "streamableHttp", "sse"])(
  "the everything server's tools, resources and prompts work over %s",
  async (transport) => {
    const { ok, call } = await withServers({ all: await everythingOver(transport) });
    expect((await ok("all.get-sum", { a: "2", b: 3 })).text).toContain("5");
    expect((await call("all.get-tiny-image")).attachments).toMatchObject([{ type: "image", mimeType: "image/png" }]);
    expect((await ok("all.get-structured-content", { location: "Chicago" })).structuredContent).toHaveProperty(
      "temperature",
    );
    const { resources, templates } = await ok("all.resources.list");
    expect([
      (await ok("all.resources.read", { uri: resources[0].uri })).text.length > 100,
      templates.length > 0,
    ]).toEqual([true, true]);
    expect((await ok("all.prompts.list")).prompts.map(({ name }) => name)).toContain("args-prompt");
    expect((await ok("all.prompts.get", { name: "args-prompt", arguments: { city: "Oslo" } })).text).toMatch(
      /^\[user\]\n.*Oslo/,
    );
    expect((await ok("all.instructions")).text).toMatch(/everything/i);
  },
);

test.each([
  ["its arguments", [variable("workspace")]],
  ["MCP roots", []],
])("two tasks get different answers from the filesystem server at once, by %s", async (_how, args) => {
  const { start, path, exists } = await withServers({ files: onStdio("filesystem", ...args) });
  const tasks = [await start("A"), await start("B")];
  await Promise.all(tasks.map(({ ok, branch }) => ok("files.write_file", { path: "mine", content: branch })));
  expect(await Promise.all(tasks.map(({ ok }) => ok("files.read_text_file", { path: "mine" })))).toEqual([
    { text: "task/a" },
    { text: "task/b" },
  ]);
  await tasks[0].fails("UPSTREAM_ERROR", "files.read_text_file", { path: path("README.md") });
  expect(exists("mine")).toBe(false);
});

test("a shared memory server gives one task what another has stored", async () => {
  const memory = {
    ...onStdio("memory"),
    scope: "shared",
    env: { MEMORY_FILE_PATH: `${variable("workspace")}/.git/memory.jsonl` },
  };
  const { start } = await withServers({ memory });
  await (await start("A")).ok("memory.create_entities", {
    entities: [{ name: "cart", entityType: "module", observations: ["Rounds up"] }],
  });
  expect((await (await start("B")).ok("memory.search_nodes", { query: "cart" })).text).toContain("Rounds up");
});

test("Python's mcp-server-git sees the task's branch", async ({ skip }) => {
  skip(!which("mcp-server-git", { cwd: "/" }), "mcp-server-git is not on PATH; .ci/run installs it");
  const { start } = await withServers({
    git: { command: "mcp-server-git", args: ["--repository", variable("workspace")] },
  });
  const task = await start("A");
  await task.ok("fs.write", { path: "new", content: "" });
  expect((await task.ok("git.git_status", { repo_path: task.path })).text).toMatch(/task\/a.*new/s);
  expect((await task.ok("git.status")).branch).toBe("task/a");
});

test("a filesystem server that is given one folder keeps to it", async () => {
  const { ok, fails, path } = await withServers({ files: onStdio("filesystem", "./docs") }, "", {
    "docs/a": "a",
    b: "b",
  });
  expect(await ok("files.read_text_file", { path: "a" })).toEqual({ text: "a" });
  await fails("UPSTREAM_ERROR", "files.read_text_file", { path: path("b") });
});
