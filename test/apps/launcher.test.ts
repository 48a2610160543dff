import { cpSync, renameSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { BIN, PROJECT, run } from "../support/command.js";
import { connect } from "../support/mcp.js";
import { makeFolder, makeRepository } from "../support/repository.js";

describe("the code cache", () => {
  /** What V8 made of each chunk's cache: false where it took one, and null where it was offered none. */
  async function rejections(prelude) {
    const script = `${prelude};
      process.argv.splice(1, 0, "toolcrib");
      const { files } = require(${JSON.stringify(BIN)});
      process.on("exit", () => console.log(JSON.stringify(files.map(({ script }) => script.cachedDataRejected))));`;
    const { stdout } = await run(process.execPath, ["-e", script, "serve"], { cwd: makeFolder().root });
    return [...new Set(JSON.parse(stdout))];
  }

  test("serves the Node that made it", async () => {
    expect(await rejections("")).toEqual([false]);
  });

  test.for([
    ["version", "v20.0.0"],
    ["arch", "mips"],
    ["execPath", BIN],
  ])("is kept from a Node with another %s, though its V8 is the same", async ([key, value]) => {
    const prelude = `Object.defineProperty(process, "${key}", { value: ${JSON.stringify(value)} })`;
    expect(await rejections(prelude)).toEqual([null]);
  });
});

test("a portal whose package is replaced says to restart it, and goes on with what it has loaded", async () => {
  const installed = makeFolder();
  for (const part of ["package.json", "dist/toolcrib.cjs", "dist/builtin.manifest.json", "dist/cli"])
    cpSync(PROJECT + part, installed.path(part), { recursive: true });
  symlinkSync(`${PROJECT}node_modules`, installed.path("node_modules"));
  const { client, call, steering } = await connect(makeRepository({ "a.txt": "one\n" }).root, {
    command: [process.execPath, installed.path("dist/toolcrib.cjs")],
  });
  await call("fs.read", { path: "a.txt" });

  renameSync(installed.path("dist/cli"), installed.path("dist/gone"));
  expect((await call("git.status")).error).toMatchObject({
    code: "UNAVAILABLE",
    next: expect.stringMatching(/restart/),
  });
  expect(await steering()).toContain("restart");
  await expect(client.callTool({ name: "unknown" })).rejects.toThrow("restart");
  expect((await call("fs.read", { path: "a.txt" })).status).toBe("ok");

  renameSync(installed.path("dist/gone"), installed.path("dist/cli"));
  expect((await call("git.status")).status).toBe("ok");
});
