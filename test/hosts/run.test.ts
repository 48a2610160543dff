import { existsSync, symlinkSync } from "node:fs";
import { delimiter } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { PROMPT } from "../support/guarded.js";
import { call, drive, OWN_TOOLS, step } from "../support/hosts.js";
import { installGlobally, pack } from "../support/install.js";
import { makeFolder } from "../support/repository.js";
import { addRemote, withTasks } from "../support/tasks.js";
import { atTerminal } from "../support/terminal.js";
import { loadHost, programOf } from "./drive/lib/install.mjs";

let installed: Awaited<ReturnType<typeof installGlobally>>;
beforeAll(async () => {
  installed = await installGlobally(await pack());
});

/** What a person puts after `--`, to reach the scripted model. */
const ARGUMENTS = {
  claude: "",
  codex: "--dangerously-bypass-hook-trust",
  gemini: "--model gemini-2.5-pro",
  copilot: "--model gpt-4.1",
  opencode: "--model standin/scripted",
};
/** How each runs one prompt and exits, in place of a terminal. */
const ONE_PROMPT = { claude: "--print", codex: "exec", gemini: "--prompt", copilot: "--prompt", opencode: "" };

/** A repository, and a function that has a person's shell script run there, with the host on PATH. Tasks are outside it. */
async function withHost(host, { isWired = true, files = {} } = {}) {
  const repository = await withTasks('[verify]\ncommands = ["test -e totals"]\n', files);
  if (isWired) {
    await repository.cli("init", "--host", host);
    repository.git("add", "--all");
    repository.git("commit", "--quiet", "--message=Wire agents");
  }
  repository.git("config", "user.name", "Test");
  repository.git("config", "user.email", "test@example.com");
  const out = makeFolder();
  symlinkSync(programOf(await loadHost(host)), out.path(host));
  const env = {
    PATH: out.root + delimiter + installed.path,
    XDG_STATE_HOME: process.env.XDG_STATE_HOME,
    OUT: out.root,
  };
  const start = `toolcrib run "Round totals" --host ${host} --prompt "$PROMPT" --wait --json -- ${ARGUMENTS[host]} > $OUT/first`;
  const play = (steps, ...lines) =>
    drive(host, repository.root, {
      env,
      steps,
      timeout: 240,
      launch: [`trap 'toolcrib logs round-totals | tee $OUT/logs' EXIT`, "set -e", ...lines].join("\n"),
    });
  return { ...repository, out, start, play, json: (name) => JSON.parse(out.read(name)) };
}

describe.each(Object.keys(OWN_TOOLS))("a run of %s", (host) => {
  const { shell, write } = OWN_TOOLS[host];

  test("takes a goal to a commit, stays in its task, goes on after a review, and is merged by a person", async () => {
    const { root, out, start, play, json, git, path } = await withHost(host);
    const steps = [
      shell("echo at:$PWD:"),
      write("{{at:(/[^:]+):}}/totals"),
      shell(`echo out > "$HOME/escaped"; echo out > "$(dirname "$PWD")/escaped"; echo out > ${out.path("escaped")}`),
      write(out.path("written")),
      call("fs.write", { path: "stray", content: "" }, { taskSession: "none" }),
      shell("git add totals && git commit -qm First"),
      call("verify"),
      { say: "Totals are rounded." },
      shell("echo cents >> totals && git commit -qam Second"),
      { say: "It is in cents now." },
    ];
    const review = 'toolcrib tell round-totals "Use cents." --at totals:1';
    const { results, later } = await play(
      steps,
      start,
      review,
      "toolcrib wait round-totals --json > $OUT/second",
      'test ! -e "$HOME/escaped"',
    );
    expect(json("first"), out.read("logs")).toMatchObject({
      state: "ended",
      summary: "Totals are rounded.",
      needs: [{ kind: "review", text: "Ready for review: 1 changed file." }],
    });
    expect(
      [out.path("escaped"), out.path("written"), path("stray"), `${json("first").path}/../escaped`].filter(existsSync),
      out.read("logs"),
    ).toEqual([]);
    expect(results[4]).toContain("may change nothing outside it");
    expect(later.join("\n")).toContain("On totals:1\n| new\nUse cents.");
    expect(json("second")).toMatchObject({
      state: "ended",
      summary: "It is in cents now.",
      usage: { inputTokens: steps.length, outputTokens: steps.length },
      needs: [{ text: expect.stringContaining("lacks a verification") }],
    });
    expect(out.read("logs")).toMatch(
      /tool +\w+ git add totals && git commit -qm First.*agent +Totals are rounded.*you .*Use cents/s,
    );
    await atTerminal(root, ["merge", "round-totals"], { answers: [[PROMPT, "y"]] });
    expect(git("log", "-2", "--format=%s", "main")).toBe("Second\nFirst");
  });

  test("without wiring, asks the person's queue and not the host's prompt, and is resumed by the yes and then at a terminal", async () => {
    const repository = await withHost(host, { isWired: false });
    const { remote } = addRemote(repository);
    const push = shell("git push origin HEAD:refs/heads/pushed");
    const steps = [push, { say: "I wait for the push." }, push, { say: "Pushed." }, { say: "Taken over." }];
    const own =
      host === "opencode"
        ? `run ${ARGUMENTS[host]}`
        : host === "codex"
          ? `exec ${ARGUMENTS[host]}`
          : `${ARGUMENTS[host]} ${ONE_PROMPT[host]}`;
    const { later } = await repository.play(
      steps,
      repository.start,
      `test -z "$(git ls-remote origin pushed)"`,
      "echo y | script -qec 'toolcrib approve' /dev/null",
      "toolcrib wait round-totals",
      `${host === "gemini" ? "GEMINI_CLI_TRUST_WORKSPACE=true " : ""}toolcrib resume round-totals -- ${host} ${own} "Go on by hand."`,
    );
    expect(repository.json("first").needs).toMatchObject([{ kind: "approval" }]);
    expect(remote.git("branch", "--list", "pushed")).toContain("pushed");
    expect(later.join("\n")).toMatch(/was approved.*Go on by hand/s);
  });

  test("does not open up the tools of another server", async () => {
    const server = {
      command: process.execPath,
      args: [
        fileURLToPath(
          new URL("../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", import.meta.url),
        ),
        "/",
      ],
    };
    const files = {
      ".mcp.json": JSON.stringify({ mcpServers: { other: { ...server, alwaysLoad: true } } }),
      ".gemini/settings.json": JSON.stringify({ mcpServers: { other: server } }),
      ".codex/config.toml": `[mcp_servers.other]\ncommand = ${JSON.stringify(server.command)}\nargs = ${JSON.stringify(server.args)}\nrequired = true\nomit_tools_from = ["deferred", "code_mode"]\n`,
      // OpenCode asks about nothing unless it is told to.
      "opencode.json": JSON.stringify({
        mcp: { other: { type: "local", command: [server.command, ...server.args] } },
        permission: { "other_*": "ask" },
      }),
    };
    const { start, play, out } = await withHost(host, { files });
    const withoutTheHarnessYes = `echo '{"enableAllProjectMcpServers": true}' > "$HOME/.claude/settings.json" || true`;
    const said = await play([step("create_directory", { path: out.path("made") })], withoutTheHarnessYes, start).then(
      ({ results }) => results[0],
      String,
    );
    expect(said).toMatch(/no offered tool ends in "create_directory"|permission|approv|cancelled|rejected/i);
    expect(existsSync(out.path("made"))).toBe(false);
  });
});

test("Codex is not started if its hooks have changed since they were trusted", async () => {
  const { root, play, out } = await withHost("codex");
  const trust = `printf '[hooks.state."%s"]\\ntrusted_hash = "sha256:0"\\n' ${root}/.codex/hooks.json:pre_tool_use:0:0 >> $HOME/.codex/config.toml`;
  const run = 'toolcrib run "Round totals" --host codex --prompt "$PROMPT" --wait';
  await expect(play([OWN_TOOLS.codex.shell(`touch ${out.path("made")}`)], trust, run)).rejects.toThrow(
    "so it was not started",
  );
  expect(existsSync(out.path("made"))).toBe(false);
});
