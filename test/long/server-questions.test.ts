import { describe, expect, onTestFinished, test, vi } from "vitest";
import { locateRepository } from "../../src/base/git/repository.js";
import { sharingOf } from "../../src/portal/services/team-store.js";
import { Locks } from "../../src/store/locks.js";
import { createStore } from "../../src/store/store.js";
import { executablePath, launchChromium } from "../support/chromium.js";
import { BIN } from "../support/command.js";
import { startConsole } from "../support/console.js";
import { connect } from "../support/mcp.js";
import { describeOnEachStore } from "../support/postgres.js";
import { ALLOW_ALL, everythingOver, listening, MODERN, withServers } from "../support/upstream.js";
import { open } from "../support/workspace.js";

const FORM = "all.trigger-elicitation-request";
const PAGE = "all.trigger-url-elicitation";

async function asking(servers, settings = ALLOW_ALL) {
  const repository = await withServers(servers, settings);
  const needs = async () => {
    const { needs: loose, tasks } = JSON.parse((await repository.cli("tasks", "--json")).stdout);
    return [...loose, ...tasks.flatMap((task) => task.needs)].filter(({ kind }) => kind === "question");
  };
  async function question() {
    await expect.poll(needs).toHaveLength(1);
    return (await needs())[0];
  }
  const reply = async (text) => repository.cli("answer", (await question()).id, text);
  return { ...repository, needs, question, reply };
}

/** Lets the test move this process's clocks forward. They also run by themselves. */
function useClock(...toFake) {
  vi.useFakeTimers({ toFake, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

describe.each(["stdio", "streamableHttp", "sse"])("over %s", (transport) => {
  test("a server's form goes to the user, whose answer is checked", async () => {
    const { ok, reply, cli, question } = await asking({ all: await everythingOver(transport) });
    const result = ok(FORM);
    await question();
    expect((await cli("tasks")).stdout).toMatch(
      /The MCP server all asks: Please provide.*\n +\| - name \(required; string\)/,
    );
    expect(await reply("integer=101")).toMatchObject({ code: 1, stderr: expect.stringMatching(/name is required/) });
    expect((await reply("name=Ada Lovelace integer=7 check=yes titledMultipleSelectEnum=tuna, Trout")).code).toBe(0);
    expect(JSON.parse((await result).text.split("Raw result:")[1])).toMatchObject({
      action: "accept",
      content: {
        name: "Ada Lovelace",
        integer: 7,
        check: true,
        titledMultipleSelectEnum: ["fish-1", "fish-3"],
        number: 3.14,
      },
    });
  });

  test("a cancelled call withdraws its question", async () => {
    const { workspace, question, needs, cli } = await asking({ all: await everythingOver(transport) });
    const cancel = new AbortController();
    const result = workspace.call({ tool: FORM }, { signal: cancel.signal });
    const { id } = await question();
    cancel.abort();
    expect([(await result).error.code, await needs()]).toEqual(["CANCELLED", []]);
    expect((await cli("answer", id, "name=Ada")).stderr).toContain("is closed");
  });
});

test("the user is notified and may refuse, and the agent can neither answer nor read the answer as a message", async () => {
  const notify = `[approvals]\nnotify = 'echo "$TOOLCRIB_NEED $TOOLCRIB_APPROVAL_TOOL" >> .git/notified'\n`;
  const { start, question, reply, read, call } = await asking(
    { all: await everythingOver("stdio") },
    ALLOW_ALL + notify,
  );
  const task = await start("A");
  for (const action of ["decline", "cancel"]) {
    const result = task.call(FORM);
    const command = `${process.execPath} ${BIN} answer ${(await question()).id} name=Agent`;
    const attempt = await call("shell.run", { command }, { taskSession: task.taskSession });
    expect(JSON.stringify(attempt)).toMatch(/Only a person|DENIED/);
    await reply(action);
    const { data, messages } = await result;
    expect([data.text, messages]).toEqual([expect.stringContaining(`"action": "${action}"`), undefined]);
  }
  await expect.poll(() => read(".git/notified")).toBe(`question ${FORM}\n`.repeat(2));
});

test("a page is put to the user, also where the server refuses the call until it is visited", async () => {
  const { ok, fails, reply, question } = await asking({ all: await everythingOver("stdio") });
  const result = ok(PAGE, { url: "https://pay.example/start?state=abc", errorPath: true });
  await reply("Accept");
  expect((await question()).text).toContain("open https://pay.example/start?state=abc ");
  await reply("Accept");
  expect((await result).text).toContain("completed");

  const refused = fails("DENIED", PAGE, { url: "https://pay.example/other", errorPath: true });
  await reply("Decline");
  await refused;
  for (const url of ["file:///tmp/page", `https://pay.example/${"a/".repeat(50_000)}`])
    expect((await ok(PAGE, { url })).text).toContain("declined");
});

test.skipIf(!executablePath)("the console takes a form's fields, and offers only buttons for a page", async () => {
  const { root, ok } = await asking({ all: await everythingOver("stdio") });
  const [browser, { link }] = await Promise.all([launchChromium(), startConsole(root)]);
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const button = (name) => page.getByRole("button", { name, exact: true });
  const filled = ok(FORM);
  await page.goto(link);
  await page.getByText("Please provide inputs").click();
  const box = page.getByPlaceholder("name=VALUE check=VALUE");
  await box.fill("integer=3");
  await button("Answer").click();
  await page.getByText("name is required").waitFor();
  await box.fill("name=Ada\ninteger=3");
  await button("Answer").click();
  expect((await filled).text).toMatch(/Name: Ada\n.*Integer: 3/);

  const visited = ok(PAGE, { url: "https://pay.example/" });
  await page.getByText("open a page at pay.example").click();
  await button("Accept").waitFor();
  expect(await button("Answer").count()).toBe(0);
  await button("Accept").click();
  expect((await visited).text).toContain("completed");
});

test("the time that the user takes counts towards no timeout, but the time after it does", async () => {
  const { ok, call, question, reply } = await asking({ all: await everythingOver("stdio") });
  await ok("all.echo", { message: "started" });
  const slow = { tool: "all.trigger-long-running-operation", input: { duration: 600, steps: 1 } };
  useClock("setTimeout", "clearTimeout", "performance");
  const result = call("batch", { calls: [{ tool: FORM, timeout: 100 }, slow] }, { timeout: 100 });
  await question();
  vi.advanceTimersByTime(200_000);
  expect((await reply("name=Ada")).code).toBe(0);
  await expect.poll(async () => (await ok("trace.list", { tool: FORM })).traces).toMatchObject([{ status: "ok" }]);
  vi.advanceTimersByTime(100_000);
  expect((await result).error).toMatchObject({ code: "TIMEOUT", message: expect.stringContaining("batch") });
});

test("a question that nobody answers is cancelled after an hour", async () => {
  const { ok, question, needs } = await asking({ up: { command: process.execPath, args: [MODERN, "--stdio"] } });
  await ok("up.echo", { message: "started" });
  useClock("setTimeout", "clearTimeout", "performance");
  const result = ok("up.echo", { ask: { mode: "url", message: "Pay", url: "https://pay.example/" } });
  await question();
  vi.advanceTimersByTime(3_600_000);
  expect([JSON.parse((await result).text), await needs()]).toEqual([{ action: "cancel" }, []]);
});

describeOnEachStore("a question that needs its call", () => {
  test.each([
    [FORM, {}],
    ["person.ask", { question: "Which?" }],
  ])("lasts for as long as %s waits, and about a minute once its portal is killed", async (tool, input) => {
    const { root, path, call, question, cli } = await asking({ all: await everythingOver("stdio") });
    const store = createStore(
      path(".git/toolcrib"),
      new Locks(path(".git/toolcrib")),
      sharingOf(locateRepository(root)),
    );
    onTestFinished(() => store.close());
    const other = await connect(root);
    const lost = other.raw({ tool, input }).catch(() => {});
    await question();
    process.kill(other.transport.pid, "SIGKILL");
    await lost;
    useClock("Date");
    vi.setSystemTime(Date.now() + 61_000);
    expect(await store.questions.pending()).toEqual([]);

    const result = call(tool, input);
    await expect.poll(store.questions.pending).toHaveLength(1);
    const [{ id }] = await store.questions.pending();
    // Skip past the question's end, as a machine that sleeps does.
    vi.setSystemTime(Date.now() + 600_000);
    await expect.poll(store.questions.pending).toMatchObject([{ id }]);
    expect((await cli("answer", id, "name=Ada")).code).toBe(0);
    expect((await result).status).toBe("ok");
  });
});

test("tools that a server lists only for a client that takes questions leave the recorded ones working", async () => {
  const { root, cli, read, write } = await asking({ all: await everythingOver("stdio") });
  await cli("manifest");
  const file = ".toolcrib/manifests/tool.manifest.json";
  const manifest = JSON.parse(read(file));
  write(
    file,
    JSON.stringify({ ...manifest, tools: manifest.tools.filter(({ name }) => !name.includes("elicitation")) }),
  );
  const { ok, workspace } = await open(root);
  await ok("all.echo", { message: "hi" });
  expect(await workspace.getSteering()).toContain("They are all new");
});

test.each(["--stdio", "--http"])("a server of the 2026 protocol asks through its result: %s", async (flag) => {
  const entry =
    flag === "--stdio"
      ? { command: process.execPath, args: [MODERN, flag] }
      : { url: (await listening([MODERN, flag])).url };
  const { ok, reply, workspace, question, needs } = await asking({ up: entry });
  const requestedSchema = { type: "object", properties: { size: { type: "string", enum: ["S", "L"] } } };
  const ask = { mode: "form", message: "Which size?", requestedSchema };
  const filled = ok("up.echo", { ask });
  expect((await reply(`ghp_${"a1B2".repeat(9)}`)).stderr).toContain("secret");
  await reply("l");
  expect(JSON.parse((await filled).text)).toEqual({ action: "accept", content: { size: "L" } });

  const visited = ok("up.echo", { ask: { mode: "url", message: "Pay", url: "https://pay.example/" } });
  await reply("Accept");
  expect(JSON.parse((await visited).text)).toEqual({ action: "accept" });

  const cancel = new AbortController();
  const messages = [];
  const onProgress = (message) => messages.push(message);
  const result = workspace.call({ tool: "up.echo", input: { ask } }, { signal: cancel.signal, onProgress });
  const { id } = await question();
  await expect.poll(() => messages.join()).toContain(id);
  cancel.abort();
  expect([(await result).error.code, await needs()]).toEqual(["CANCELLED", []]);
});
