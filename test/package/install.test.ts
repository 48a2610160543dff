import { rmSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { PROJECT, run } from "../support/command.js";
import { freshClone, installGlobally, npm, pack } from "../support/install.js";
import { connect } from "../support/mcp.js";
import { makeFolder, makeRepository } from "../support/repository.js";
import { realModel } from "../support/search-model.js";

let tarball: string;
let started: { stdout: string };

beforeAll(async () => {
  const clone = await freshClone();
  started = await npm(
    clone.root,
    "start",
    "--silent",
    "--",
    "call",
    "fs.search",
    '{"pattern":"^MIT License","glob":"LICENSE"}',
    "--json",
  );
  tarball = await pack(clone.root);
  rmSync(clone.root, { recursive: true });
});

async function workThrough(bin) {
  const repository = makeRepository({ "a.txt": "needle\n" });
  const { call, steering } = await connect(repository.root, { command: [bin] });
  expect(await steering()).toContain("fs.read {");
  expect((await call("fs.search", { pattern: "needle" })).data.text).toBe("a.txt:1:needle");
  await call("fs.edit", { path: "a.txt", old: "needle", new: "thread" });
  expect((await call("git.commit", { message: "Thread" })).data.commit).toBe(repository.git("rev-parse", "HEAD"));
}

test("on a fresh clone, npm start installs, builds and runs the command", () => {
  expect(JSON.parse(started.stdout).data.text).toBe("LICENSE:1:MIT License");
});

test("installed from npm pack, it serves and answers calls", async () => {
  await workThrough((await installGlobally(tarball)).bin);
});

const MODEL = realModel("search by meaning from the installed package");

test.skipIf(!MODEL)("installed from npm pack, it searches by meaning", async () => {
  const { bin } = await installGlobally(tarball);
  const options = { cwd: makeRepository().root, env: { XDG_STATE_HOME: makeFolder().root } };
  const search = async () => (await run(bin, ["search", "firefox"], options)).stdout;
  expect(await search()).toMatch(/^No tool fits/);
  expect((await run(bin, ["model", "install", MODEL], options)).code).toBe(0);
  await expect.poll(search, { timeout: 120_000 }).toMatch(/^browser\./);
});

test("installed from a git URL, it serves and answers calls", async () => {
  const clone = await freshClone();
  const { bin } = await installGlobally(`git+${pathToFileURL(clone.root)}`);
  rmSync(clone.root, { recursive: true });
  await workThrough(bin);
});

test("as a dependency, the library runs, and its types hold input and result", async () => {
  const project = makeFolder({
    "package.json": '{"type":"module"}',
    "use.ts": `
      import { openWorkspace } from "toolcrib";
      const workspace = await openWorkspace({ cwd: "." });
      const read = await workspace.call({ tool: "fs.read", input: { path: "package.json", limit: 1 } });
      if (read.status === "ok") console.log(read.data.totalLines.toFixed(), read.data.text.trim());
      export async function neverRun() {
        await workspace.call({ tool: "git.status" });
        await workspace.call({ tool: "a.tool-of-the-repository", input: { anything: 1 } });
        const preview = await workspace.call({ tool: "fs.trash", input: { path: "a" }, dryRun: true });
        if (preview.status === "ok") preview.data.preview.trim();
        // @ts-expect-error
        await workspace.call({ tool: "fs.read", input: { path: 1 } });
        // @ts-expect-error
        await workspace.call({ tool: "fs.read" });
        // @ts-expect-error
        if (read.status === "ok") read.data.commit;
      }
      await workspace.close();`,
  });
  await npm(project.root, "install", tarball);
  const flags = [
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2023",
    "--types",
    "node",
    "--typeRoots",
    `${PROJECT}node_modules/@types`,
  ];
  const checked = await run(process.execPath, [`${PROJECT}node_modules/typescript/bin/tsc`, ...flags, "use.ts"], {
    cwd: project.root,
  });
  expect(checked.stdout).toBe("");
  expect((await run(process.execPath, ["use.js"], { cwd: project.root })).stdout).toMatch(/^\d+ 1\t\{/);
});
