import { existsSync, readdirSync } from "node:fs";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { which } from "../../src/base/process/which.js";
import { inTask, serveOn, useHome } from "../support/sandbox.js";

const hasPrograms = process.platform === "darwin" || ["bwrap", "socat"].every((name) => which(name, { cwd: "/" }));

describe.skipIf(!hasPrograms)("the back end for macOS, on this system (skipped without bubblewrap and socat)", () => {
  beforeEach(() => void vi.stubEnv("TOOLCRIB_SANDBOX_BACKEND", "sandbox-runtime"));

  test("passes the probe, lets work through, and keeps it in the checkout", async () => {
    const home = useHome({ ".ssh/key": "private", ".nvm/a": "toolchain", ".cache/mine": "" });
    const { repository, task, sh, write } = await inTask("", { ".toolcrib/tools/_keep": "" });
    expect((await repository.cli("doctor")).stdout).toContain("It is on: sandbox-runtime");
    await write(
      "work.sh",
      `echo 1 > a; echo 2 > $TMPDIR/b; echo 3 > ~/.cache/c; cat a $TMPDIR/b ~/.cache/c ~/.nvm/a ${home.root}/.ssh/key; true`,
    );
    expect(await sh("sh work.sh")).toBe("1\n2\n3\ntoolchain");
    for (const path of [
      repository.path("escaped"),
      repository.path(".git/escaped"),
      home.path("escaped"),
      `${task.path}/.toolcrib/escaped`,
    ]) {
      await task.call("shell.run", { command: `touch ${path}` });
      expect(existsSync(path)).toBe(false);
    }
    expect([readdirSync(home.path(".cache")), readdirSync(task.path).sort()]).toEqual([
      ["mine"],
      [".git", ".toolcrib", "README.md", "a", "work.sh"],
    ]);
  });

  test("uses the same proxy and the same git broker", async () => {
    const [allowed, other] = [await serveOn("127.0.0.2"), await serveOn("127.0.0.2")];
    const { repository, task, sh } = await inTask(`[sandbox]\nhosts = ["${allowed.name}"]\n`);
    expect(await sh(`curl -fsS ${allowed.url}`)).toBe("served");
    expect([(await task.call("shell.run", { command: `curl -fsS ${other.url}` })).data.blocked, other.seen]).toEqual([
      [other.name],
      [],
    ]);
    await sh("echo a > a && git add a && git commit -qm Add");
    expect(repository.git("show", "--format=%s", "--name-only", "task/a")).toBe("Add\n\na");
  });
});
