import { beforeAll, describe, expect, test } from "vitest";
import { run } from "../support/command.js";
import { call, drive, steer } from "../support/hosts.js";
import { installGlobally, pack } from "../support/install.js";
import { makeRepository } from "../support/repository.js";

const HOSTS = ["claude", "codex", "gemini", "copilot", "opencode"];
const FILES = {
  "ai-workspace.toml": '[policy]\nexecute = "allow"\n[sandbox]\nenv = ["DEMO_TOKEN", "UNSET_TOKEN"]\n',
  "sub/note.txt": "the note\n",
  "agent-tools.yaml":
    "vcs:\n  command: git\n  description: ONLY-IN-THE-BLOCK\n  env: [DEMO_TOKEN, UNSET_TOKEN, TOOLCRIB_TRUST]\n",
};
const READ = call("fs.read", { path: "sub/note.txt" });

let installed: { bin: string; path: string };
beforeAll(async () => {
  installed = await installGlobally(await pack());
});

/** All five are wired at once, so a host that also reads another's files would show the block twice. */
async function wired(files, ...runs) {
  const repository = makeRepository(files);
  for (const flags of runs)
    expect((await run(installed.bin, ["init", "--host", ...HOSTS, ...flags], { cwd: repository.root })).code).toBe(0);
  return repository;
}

const blocksIn = (context) => context.split("ONLY-IN-THE-BLOCK").length - 1;

describe.each(HOSTS)("%s", (host) => {
  test("gets the block exactly once, and its calls come back with the variables that tools need", async () => {
    const { root } = await wired(FILES, []);
    const steps = [
      steer,
      READ,
      call("shell.run", { command: 'echo "length=${#DEMO_TOKEN} unset=${#UNSET_TOKEN} ca=$NODE_EXTRA_CA_CERTS"' }),
    ];
    const { context, results } = await drive(host, root, {
      env: { PATH: installed.path, DEMO_TOKEN: "12345", NODE_EXTRA_CA_CERTS: "/dev/null", TOOLCRIB_TRUST: "1" },
      steps,
    });
    expect(blocksIn(context)).toBe(1);
    expect(context).toContain("I want you to follow them");
    expect(results).toEqual(
      ["## Rules", "the note", "length=5 unset=0 ca=/dev/null"].map((part) => expect.stringContaining(part)),
    );
  });

  test("from a subfolder, gets all that it allows", async () => {
    const { root } = await wired(FILES, []);
    const steps = host === "gemini" ? [] : [READ];
    const { context, results } = await drive(host, root, { cwd: "sub", env: { PATH: installed.path }, steps });
    expect(context).toContain("I want you to follow them");
    expect(blocksIn(context)).toBe(host === "claude" || host === "gemini" ? 0 : 1);
    expect(results).toEqual(steps.map(() => expect.stringContaining("the note")));
  });

  test("starts without toolcrib on PATH, and its hook is silent", async () => {
    const { root } = await wired(FILES, []);
    const { context, tools } = await drive(host, root, { env: { PATH: process.env.PATH } });
    expect([blocksIn(context), tools.filter((name) => name.includes("toolcrib"))]).toEqual([0, []]);
    expect(context).not.toMatch(/toolcrib: (command )?not found/);
  });

  test("works after init --local, and git status stays clean", async () => {
    const tracked = {
      opencode: { "opencode.json": '{"$schema":"https://opencode.ai/config.json"}' },
    };
    const repository = await wired({ ...FILES, "AGENTS.md": "Team rules.\n", ...tracked[host] }, ["--local"]);
    const { context, results } = await drive(host, repository.root, { env: { PATH: installed.path }, steps: [READ] });
    expect([blocksIn(context), results[0].includes("the note"), repository.git("status", "--porcelain")]).toEqual([
      1,
      true,
      "",
    ]);
  });
});

test.each([".", "sub"])("with both the shared and the local hook, Claude in %j gets the block once", async (cwd) => {
  const { root } = await wired(FILES, [], ["--local"]);
  expect(blocksIn((await drive("claude", root, { cwd, env: { PATH: installed.path } })).context)).toBe(1);
});
