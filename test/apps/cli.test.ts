import { expect, test } from "vitest";
import { PROJECT, toolcrib } from "../support/command.js";
import { makeRepository } from "../support/repository.js";

test("call prints the text for people, and the envelope with --json", async () => {
  const { root } = makeRepository({ a: "one\ntwo\n" });
  expect(await toolcrib(root, ["call", "fs.read", '{"path":"a"}'])).toEqual({
    code: 0,
    stdout: "1\tone\n2\ttwo\n",
    stderr: "",
  });
  const { stdout } = await toolcrib(PROJECT, ["-C", root, "call", "fs.read", "-", "--json"], {
    stdin: '\uFEFF{"path":"a","limit":1}\r\n',
  });
  expect(JSON.parse(stdout)).toMatchObject({ status: "ok", data: { text: "1\tone", nextOffset: 2 } });
});

test.each([
  [["call", "fs.read", '{"path":"nope"}'], 1, "NOT_FOUND"],
  [["call", "shell.run", '{"command":"sleep 600"}', "--timeout", "0.2"], 1, "TIMEOUT"],
  [["steering", "--task", "tsk_0"], 1, "TASK_SESSION_NOT_FOUND"],
  [["-C", "nowhere", "steering"], 1, "nowhere is not a folder"],
  [["call"], 2, "missing required argument"],
  [["call", "fs.list", "--timeout", "soon"], 2, "number above 0"],
  [["stering"], 2, "Did you mean steering?"],
  [[], 2, "Usage:"],
])("%j exits with %i", async (args, code, said) => {
  expect(await toolcrib(makeRepository().root, args)).toEqual({
    code,
    stdout: "",
    stderr: expect.stringContaining(said),
  });
});

test("--dry-run shows the diff and writes nothing", async () => {
  const { root, exists } = makeRepository();
  expect((await toolcrib(root, ["call", "fs.write", '{"path":"a","content":"x\\n"}', "--dry-run"])).stdout).toContain(
    "+x",
  );
  expect(exists("a")).toBe(false);
});

test("traces lists the calls of earlier processes, and shows one", async () => {
  const { root } = makeRepository();
  await toolcrib(root, ["call", "git.status"]);
  const [, id] = /^(\w{12}) .* git\.status +cli +ok/m.exec((await toolcrib(root, ["traces"])).stdout);
  expect(JSON.parse((await toolcrib(root, ["traces", id])).stdout)).toMatchObject({
    tool: "git.status",
    caller: "cli",
  });
  expect(JSON.parse((await toolcrib(root, ["traces", "--json", "--tool", "git.*"])).stdout).traces).toHaveLength(1);
});

test("steering and search print for people", async () => {
  const { root } = makeRepository();
  expect((await toolcrib(root, ["steering"])).stdout).toContain(`Root: ${root}`);
  expect((await toolcrib(root, ["search", "undo", "a", "delete"])).stdout).toMatch(/^fs.restore \{/);
});

test("logging out needs none of the variables in a server's headers", async () => {
  const docs = { kind: "mcp", name: "docs", url: "http://127.0.0.1:1/mcp", headers: { Authorization: `\${UNSET}` } };
  const { root } = makeRepository({ ".toolcrib/manifests/manifest.config.json": JSON.stringify({ sources: [docs] }) });
  expect((await toolcrib(root, ["login", "docs", "--logout"])).stdout).toContain("deleted");
});
