import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { passwordsIn } from "../../src/sources/mcp/argument-passwords.js";
import { guarded } from "../support/guarded.js";
import { LOCAL_CONFIG, UNRULY } from "../support/upstream.js";

test.each([
  ["-u app -p hunter2", ["hunter2"]],
  ["-uapp -phunter2", ["hunter2"]],
  ["--user=app:hunter2", ["hunter2"]],
  ["--db-password hunter2", ["hunter2"]],
  ["-y -p some-package server", []],
  ["run -u 1000:100000 -p 127.0.0.1:8080:80 -w /workspace", []],
  ["--token-file /run/token --no-auth project", []],
])("%s has the passwords %j", (line, passwords) => {
  expect(passwordsIn(line.split(" "))).toEqual(passwords);
});

test("a password in a server's arguments reaches no result, report or stored record", async () => {
  const { write, cli, call, root, workspace } = await guarded();
  const login = ["-u", "app", "-p", "hunter2"];
  const sources = [
    { kind: "mcp", name: "up", command: process.execPath, args: [UNRULY, ...login] },
    { kind: "mcp", name: "down", command: "sh", args: ["-c", 'echo "refused: $*" >&2', "sh", ...login] },
  ];
  write(LOCAL_CONFIG, JSON.stringify({ sources }));
  const shown = [await call("up.where"), await call("down.any"), await workspace.getSteering(), await cli("doctor")];
  expect(JSON.stringify(shown)).toMatch(/app.*masked.*refused: -u app -p \[masked/);
  expect(JSON.stringify(shown)).not.toContain("hunter2");
  const { stdout } = spawnSync("grep", ["-rl", "hunter2", "."], { cwd: root, encoding: "utf8" });
  expect(stdout).toBe(`./${LOCAL_CONFIG}\n`);
});
