import { spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { runInThisContext } from "node:vm";
import { expect, onTestFinished, test, vi } from "vitest";
import { PROJECT } from "../../../test/support/command.js";
import { makeFolder } from "../../../test/support/repository.js";
import { runProcess } from "./process.js";
import { loadSpawn } from "./spawn.js";

test.skipIf(process.platform === "win32")("outside Windows, programs are started by Node itself", async () => {
  expect(await loadSpawn()).toBe(spawn);
});

test("the built command can load its code for Windows", () => {
  const folder = `${PROJECT}dist/cli/`;
  function load(name) {
    if (!name.startsWith("./")) return createRequire(import.meta.url)(name);
    const chunk = {};
    runInThisContext(readFileSync(folder + name, "utf8"))[name]((exports) => Object.assign(chunk, { exports }), load);
    return chunk.exports;
  }
  const name = readdirSync(folder).find((file) => /^windows-spawn-.*\.js$/.test(file));
  expect(load(`./${name}`).spawnOnWindows(process.execPath, ["-v"]).pid).toBeGreaterThan(0);
});

// This shows the command line that cmd.exe would get, not what cmd.exe makes of it.
test.skipIf(process.platform === "win32")(
  "for Windows, a batch file is handed to cmd.exe with its arguments quoted",
  async () => {
    const { root, path, write } = makeFolder({ "npx.cmd": "@echo off\r\n" });
    write("cmd", `#!/bin/sh\nprintf '%s\\n' "$@"\n`, 0o755);
    vi.stubEnv("comspec", path("cmd"));
    const { platform } = process;
    Object.defineProperty(process, "platform", { value: "win32" });
    onTestFinished(() => void Object.defineProperty(process, "platform", { value: platform }));

    const { stdout } = await runProcess([path("npx.cmd"), "-y", 'a" & b', "%PATH%"], { cwd: root });
    expect(stdout.text).toContain(`/c\n""${path("npx.cmd")}" "-y" "a"" & b" "%%cd:~,%PATH%%cd:~,%""\n`);
    await expect(runProcess([path("npx.cmd"), "a\nb"], { cwd: root })).rejects.toMatchObject({
      code: "VALIDATION_ERROR",
    });
  },
);
