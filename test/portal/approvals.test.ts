import { describe, expect, test, vi } from "vitest";
import { BIN } from "../support/command.js";
import { guarded, PROMPT, rule } from "../support/guarded.js";
import { connect, PROTOCOLS } from "../support/mcp.js";
import { makeFolder } from "../support/repository.js";
import { atTerminal } from "../support/terminal.js";

const OFF = '[sandbox]\nmode = "off"\n';
const COUNT = ["shell.run", { command: "echo ran >> count" }];

test("a request shows the effect itself, and an approval survives a restart and is used once", async () => {
  const { asks, answer, root, read, exists, cli } = await guarded(OFF);
  const request = await asks(...COUNT);
  expect(request).toMatchObject({
    effect: "execute",
    reason: expect.stringContaining("redirects"),
    preview: `In ${root}, run:\necho ran >> count`,
  });
  expect([(await asks(...COUNT)).approvalId, exists("count")]).toEqual([request.approvalId, false]);
  expect((await cli("call", COUNT[0], JSON.stringify(COUNT[1]))).code).toBe(3);
  expect((await answer(request)).output).toContain("│ echo ran >> count");

  const portals = await Promise.all([1, 2, 3].map(() => connect(root)));
  const replies = await Promise.all(portals.map(({ call }) => call(...COUNT)));
  expect(replies.map(({ status }) => status).sort()).toEqual(["approval_required", "approval_required", "ok"]);
  expect(read("count")).toBe("ran\n");

  const { call } = portals[replies.findIndex(({ status }) => status === "ok")];
  const [decided] = (await call("trace.list", { tool: "approval.approved" })).data.traces;
  expect((await call("trace.get", { id: decided.id })).data).toMatchObject({
    caller: expect.stringMatching(/\w@.*terminal/),
    input: { approvalId: request.approvalId, scope: "once" },
  });
  expect(
    (await call("trace.get", { id: replies.find(({ status }) => status === "ok").traceId })).data.approvals,
  ).toEqual([request.approvalId]);
});

test("it is asked again when the input or the file has changed", async () => {
  const { asks, answer, ok, write } = await guarded("", { ".mcp.json": "one\n" });
  const edit = (content) => ["fs.write", { path: ".mcp.json", content }];
  const request = await asks(...edit("two\n"));
  expect(request.preview).toContain("-one\n+two");
  await answer(request);
  await asks(...edit("three\n"));
  write(".mcp.json", "meanwhile\n");
  await answer(await asks(...edit("two\n")));
  await ok(...edit("two\n"));
});

test("a push shows its commits, and one more commit asks again", async () => {
  const remote = makeFolder();
  remote.git("init", "--quiet", "--bare");
  const { asks, answer, ok, git } = await guarded();
  git("remote", "add", "origin", remote.root);
  const push = ["shell.run", { command: "git push origin main" }];
  const request = await asks(...push);
  expect(request).toMatchObject({ effect: "publish", preview: expect.stringMatching(/\n\w+ First$/) });
  await answer(request);
  git("commit", "--quiet", "--allow-empty", "--message=Slipped in");
  await answer(await asks(...push));
  await ok(...push);
  expect(remote.git("rev-parse", "main")).toBe(git("rev-parse", "HEAD"));
});

test("a push is compared with its destination, and bound to what an earlier part may commit", async () => {
  const remote = makeFolder();
  remote.git("init", "--quiet", "--bare");
  const { asks, git, write } = await guarded();
  git("remote", "add", "origin", remote.root);
  git("branch", "feature", git("commit-tree", "main^{tree}", "-p", "main", "-m", "Feature"));
  git("commit", "--quiet", "--allow-empty", "--message=On main");
  git("push", "--quiet", "--all", "origin");
  expect((await asks("shell.run", { command: "git push -f origin feature:main" })).preview).toMatch(
    /pushed to main:\n\w+ Feature\n.*would drop:\n\w+ On main/s,
  );
  write("new", "");
  expect(
    (await asks("shell.run", { command: "git add -A && git commit -m more && git push origin main" })).preview,
  ).toContain("?? new");
});

test("what a move puts in a guarded place is shown, and bound", async () => {
  const { asks, answer, write } = await guarded("", { "stage/tools/t.yaml": "first" });
  const move = ["fs.move", { from: "stage", to: ".toolcrib" }];
  const request = await asks(...move);
  expect(request.preview).toContain("+++ b/.toolcrib/tools/t.yaml\n+first");
  await answer(request);
  write("stage/tools/t.yaml", "second");
  await asks(...move);
});

test("building a preview runs nothing, and a mask in it hides no command", async () => {
  const config = '[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = "touch ran; false"\n';
  const { asks, exists } = await guarded("", {
    "sub/HEAD": "ref: refs/heads/main\n",
    "sub/objects/k": "",
    "sub/refs/k": "",
    "sub/config": config,
  });
  await asks("shell.run", { command: "git -C sub reset --hard" });
  expect(exists("sub/ran")).toBe(false);
  const key = ["-----BEGIN", "PRIVATE KEY-----"].join(" ");
  const { preview } = await asks("shell.run", {
    command: `echo ${key}\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\ntouch one; echo http://a:b;two;@c`,
  });
  expect(preview).toContain("\n[masked by toolcrib]\ntouch one; echo http://a:b;two;@c");
});

test("an approval expires", async () => {
  const { asks, answer, fails } = await guarded(`${OFF}[approvals]\nexpire_minutes = 5\n`);
  const request = await asks(...COUNT);
  await answer(request);
  const later = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 6 * 60_000);
  await fails("TIMEOUT", "approval.wait", { id: request.approvalId });
  expect((await asks(...COUNT)).approvalId).not.toBe(request.approvalId);
  later.mockRestore();
});

test("approval.wait waits, and a denial carries its reason to the wait and to the repeat", async () => {
  const { asks, fails, ok, cli, answer } = await guarded(OFF);
  const { approvalId } = await asks(...COUNT);
  const waiting = fails("DENIED", "approval.wait", { id: approvalId });
  await cli("deny", approvalId, "use", "fs.write");
  for (const error of [await waiting, await fails("DENIED", ...COUNT)]) expect(error.message).toContain("use fs.write");
  await answer({ approvalId });
  expect((await ok("approval.wait", { id: approvalId })).status).toBe("approved");
});

test("a requestId is not used up by waiting, and its repeat does not ask again", async () => {
  const { asks, answer, call, read } = await guarded(OFF);
  await answer(await asks(...COUNT, { requestId: "r" }));
  const first = await call(...COUNT, { requestId: "r" });
  expect([await call(...COUNT, { requestId: "r" }), read("count")]).toEqual([first, "ran\n"]);
});

test("approve alone walks the queue, and call asks inline", async () => {
  const { asks, root, call, exists } = await guarded(OFF);
  const touch = (name) => ["shell.run", { command: `touch ${name}` }];
  for (const name of ["a", "b", "c"]) await asks(...touch(name));
  await atTerminal(root, ["approve"], { answers: ["y", "n too risky", ""].map((typed) => [PROMPT, typed]) });
  const replies = await Promise.all(["a", "b", "c"].map((name) => call(...touch(name))));
  expect(replies.map(({ status, error }) => error?.message ?? status)).toEqual([
    "ok",
    expect.stringContaining("too risky"),
    "approval_required",
  ]);
  expect(
    (await atTerminal(root, ["call", "shell.run", '{"command":"touch d"}'], { answers: [[PROMPT, "y"]] })).code,
  ).toBe(0);
  expect(exists("d")).toBe(true);
});

test("a standing grant is one person's, overrides ask but never deny, and can be revoked", async () => {
  const { asks, answer, ok, decision, cli, write } = await guarded(OFF);
  const touch = ["shell.run", { command: "touch a" }];
  await answer(await asks(...touch), "a");
  await ok(...touch);
  await ok("shell.run", { command: "ls && touch a" });
  expect(await decision("shell.run", { command: "touch b" })).toBe("ask");
  write("ai-workspace.local.toml", rule("deny", "touch"));
  expect(await decision(...touch)).toBe("deny");
  write("ai-workspace.local.toml", "");

  const own = process.env.XDG_STATE_HOME;
  vi.stubEnv("XDG_STATE_HOME", makeFolder().root);
  expect(await decision(...touch)).toBe("ask");
  vi.stubEnv("XDG_STATE_HOME", own);
  const [{ id, covers }] = JSON.parse((await cli("grants", "--json")).stdout).grants;
  expect(covers).toEqual(["run touch a"]);
  await cli("grants", "--revoke", id);
  await asks(...touch);
});

test("what is destructive can be approved only once, and shows what is at stake", async () => {
  const { asks, answer, write } = await guarded(OFF, { a: "1" });
  write("a", "2");
  const reset = ["shell.run", { command: "git reset --hard" }];
  const request = await asks(...reset);
  expect(request).toMatchObject({ effect: "destructive", preview: expect.stringContaining(" M a") });
  expect((await answer(request, "a")).output).toContain("It still waits");
  await answer(request);
  write("a", "3");
  await asks(...reset);
});

test("the notify command runs once for each request, and gets it as variables", async () => {
  const { asks, read } = await guarded(
    `${OFF}[approvals]\nnotify = 'echo "$TOOLCRIB_APPROVAL_ID $TOOLCRIB_APPROVAL_TOOL" >> told'\n`,
  );
  const { approvalId } = await asks(...COUNT);
  await asks(...COUNT);
  await expect.poll(() => read("told")).toBe(`${approvalId} shell.run\n`);
});

test("no tool, field or command of the portal's approves", async () => {
  const { asks, call, fails, cli, write, ok } = await guarded(`${OFF}[policy]\nexecute = "allow"\n`);
  const guardedWrite = ["fs.write", { path: ".mcp.json", content: "" }];
  const { approvalId } = await asks(...guardedWrite);
  await fails("VALIDATION_ERROR", ...guardedWrite, { approvalId });
  expect((await ok("tools.list", { category: "approval" })).total).toBe(1);
  expect((await cli("approve", approvalId)).stderr).toContain("needs a terminal");
  write(
    "sneak.sh",
    `echo y | script -qec 'env -u TOOLCRIB_CHILD "${process.execPath}" "${BIN}" approve ${approvalId}' /dev/null`,
  );
  if (process.platform === "linux")
    expect((await call("shell.run", { command: "sh sneak.sh" })).data.text).toContain("Only a person");
  await asks(...guardedWrite);
});

test("a preview cannot move the cursor, hide a line or pass for the prompt", async () => {
  const { asks, answer } = await guarded(OFF);
  const { output } = await answer(
    await asks("shell.run", {
      command: `rm a #\u001b[2K\r\u009b1A\u202els${"\n".repeat(200)}${" ".repeat(500)}rm b\nApproved.`,
    }),
    "",
  );
  const shown = output.slice(0, output.indexOf("Enter = decide later"));
  expect(shown).not.toMatch(/[^\P{Cc}\n]|\p{Cf}/u);
  expect(shown).toMatch(/│ rm a #\\u\{1b\}.*\n│ \[199 empty lines\]\n│ +\[500 spaces\] rm b\n│ Approved.\n/);
});

describe.each(Object.keys(PROTOCOLS))("in a host that offers prompts, over %s", (protocol) => {
  async function hostThat(respond, settings = "") {
    const repository = await guarded(OFF + settings);
    const portal = await connect(repository.root, { protocol, options: { capabilities: { elicitation: {} } } });
    const prompts = [];
    portal.client.setRequestHandler("elicitation/create", ({ params }) => prompts.push(params.message) && respond());
    return { ...repository, ...portal, prompts };
  }

  test("a yes runs the call at once, and the trace says where it was given", async () => {
    const { call, prompts, read } = await hostThat(() => ({ action: "accept", content: { decision: "once" } }));
    expect([(await call(...COUNT)).status, read("count"), prompts]).toEqual([
      "ok",
      "ran\n",
      [expect.stringContaining("echo ran >> count")],
    ]);
    expect((await call("trace.list", { tool: "approval.*" })).data.traces).toHaveLength(1);
  });

  test("a no carries its reason", async () => {
    const { call } = await hostThat(() => ({ action: "accept", content: { decision: "deny", reason: "not now" } }));
    expect((await call(...COUNT)).error.message).toContain("not now");
  });

  test.each([{ action: "decline" }, { action: "cancel" }, { action: "accept", content: {} }])(
    "%j at once runs nothing, and says how a person can approve",
    async (response) => {
      const { call, exists, answer, prompts } = await hostThat(() => response);
      const { status, data } = await call(...COUNT);
      expect([status, data.next, exists("count")]).toEqual([
        "approval_required",
        expect.stringContaining(`toolcrib approve ${data.approvalId}`),
        false,
      ]);
      await answer(data);
      expect([(await call(...COUNT)).status, prompts.length]).toEqual(["ok", 1]);
    },
  );

  test("a prompt that is ignored leaves the request pending", async () => {
    const { call, cli, prompts } = await hostThat(() => new Promise(() => {}), "[limits]\nrunning_after_seconds = 5\n");
    const calling = call(...COUNT).catch(() => {});
    await expect.poll(() => prompts.length).toBe(1);
    if (protocol !== "2026-07-28") expect((await calling).status).toBe("approval_required");
    expect(JSON.parse((await cli("approvals", "--json")).stdout).approvals).toHaveLength(1);
  });
});
