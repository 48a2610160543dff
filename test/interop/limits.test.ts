import { truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { BIN } from "../support/command.js";
import { connect } from "../support/mcp.js";
import { makeFolder } from "../support/repository.js";

const MIB = 1024 * 1024;
const CAPPED = { command: [process.execPath, "--max-old-space-size=256", BIN] };
const patchOf = (path, hunks) => ({ patch: `--- a/${path}\n+++ b/${path}\n${hunks}` });

test("with a heap of 256 MiB, input past a limit is refused with that limit, and the portal lives on", async () => {
  const folder = makeFolder({
    a: "one\n",
    vast: "",
    "image.png": Buffer.from("89504e470d0a1a0a", "hex"),
    lines: `first\n${"a\n".repeat(15 * MIB)}`,
    some: Array.from({ length: 100_000 }, (_, index) => `${index}\n`).join(""),
    "ai-workspace.local.toml": "",
  });
  for (const file of ["vast", "image.png"]) truncateSync(folder.path(file), 4096 * MIB);
  const hunks = Array.from({ length: 600 }, (_, index) => `@@\n-${index}\n+x\n`).join("");
  const { call } = await connect(folder.root, CAPPED);
  const cases = [
    ["32 MiB", "fs.write", { path: "a", content: "x".repeat(33 * MIB) }],
    ["32 MiB", "fs.edit", { path: "vast", old: "a", new: "b" }],
    ["over 1000000 places", "fs.edit", { path: "lines", old: "a", new: "b" }],
    ["1000000 places", "fs.edit", { path: "lines", old: "a", new: "b", all: true }],
    ["32 MiB", "fs.edit", { path: "some", old: "1", new: "b".repeat(100_000), all: true }],
    ["1000000 lines", "fs.patch", patchOf("lines", "@@\n-first\n+second\n")],
    ["200000 lines", "fs.patch", patchOf("a", `@@\n${"+\n".repeat(2 * MIB)}`)],
    ["50000000 lines", "fs.patch", patchOf("some", hunks)],
    ["64 MiB", "artifact.save", { name: "proof", path: "vast" }],
    ["3.75 MiB", "fs.read", { path: "image.png" }],
    ["4096 characters", "fs.read", { path: "a/".repeat(3000) }],
    ["4096 characters", "fs.write", { path: "a/".repeat(12 * MIB), content: "" }],
    ["4096 characters", "fs.list", { glob: "{a,b}".repeat(20_000) }],
    ["1048576 characters", "code.run", { code: "1;".repeat(MIB) }],
    ["50 items", "batch", { calls: Array(51).fill({ tool: "fs.list" }) }],
    ["100000 items", "batch", { calls: Array(500_000).fill({ tool: 1 }) }],
    ["20000 characters", "context.save", { text: "x".repeat(20_001) }],
    ["2000 characters", "tools.search", { query: "x ".repeat(MIB) }],
    ["nested too deeply", "fs.read", `{"path":${"[".repeat(100_000)}${"]".repeat(100_000)}}`],
    ["no tool", "x".repeat(20 * MIB), {}],
    ...(process.platform === "linux" ? [["128 KiB", "shell.run", { command: `echo ${"a".repeat(MIB)}` }]] : []),
  ];
  for (const [limit, tool, input] of cases) {
    const { error, durationMs } = await call(tool, input);
    expect(`${error?.message} ${error?.next}`).toContain(limit);
    expect(durationMs, limit).toBeLessThan(10_000);
  }
  truncateSync(folder.path("ai-workspace.local.toml"), 4096 * MIB);
  expect((await call("fs.write", { path: "a", content: "" })).error.message).toContain("1 MiB");
  expect(folder.read("a")).toBe("one\n");
});

test("that heap is enough to edit 30 MiB of short lines, and for 200 MB of output", async () => {
  const { root, bytes } = makeFolder({ lines: `first\r\n${"a\r\n".repeat(10 * MIB)}` });
  const { call } = await connect(root, CAPPED);
  expect((await call("fs.edit", { path: "lines", old: "absent", new: "b" })).error.code).toBe("NOT_FOUND");
  await call("fs.edit", { path: "lines", old: "first\n", new: "1\n2\n" });
  expect(bytes("lines").toString("utf8", 0, 9)).toBe("1\r\n2\r\na\r\n");
  const { truncated } = await call("shell.run", { command: "yes | head -c 200000000" });
  expect(truncated.totalBytes).toBe(200_000_000);
});
