import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { locateRepository } from "../../src/base/git/repository.js";
import { stateFolder } from "../../src/base/state-folders.js";
import { writeRun } from "../../src/tasks/runs/record.js";
import { executablePath, launchChromium } from "../support/chromium.js";
import { startConsole } from "../support/console.js";
import { describeOnEachStore } from "../support/postgres.js";
import { makeFolder } from "../support/repository.js";
import { supervised } from "../support/supervision.js";
import { commitIn } from "../support/tasks.js";
import { hostSession } from "../support/tool-hooks.js";

if (!executablePath) console.warn("Skipped reviewing in the console: no Chrome or Chromium was found.");

const WIDTHS = { desktop: 1280, phone: 375 };

describe.skipIf(!executablePath)("a person in the console", () => {
  let browser: Awaited<ReturnType<typeof launchChromium>>;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  async function open(cwd, width = WIDTHS.desktop, route = "") {
    const server = await startConsole(cwd);
    const context = await browser.newContext({ viewport: { width, height: 700 } });
    context.setDefaultTimeout(30_000);
    onTestFinished(() => context.close());
    const page = await context.newPage();
    await page.goto(server.link);
    if (route) await page.goto(`${server.address}#/${route}`);
    const button = (name) => page.getByRole("button", { name });
    return { page, server, button, sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor() };
  }

  test("on a phone, reads a run's usage on one line", async () => {
    const { root, start } = await supervised();
    const { taskSession } = await start("A");
    const usage = { inputTokens: 71_234, outputTokens: 3, costUsd: 0.5 };
    const run = { host: "claude", args: [], prompt: "", state: "ended" as const, summary: "Done.", usage };
    writeRun(stateFolder(locateRepository(root)), taskSession, run);
    const { page } = await open(root, WIDTHS.phone, `tasks/${taskSession}`);
    expect((await page.getByText("71,234 tokens in").boundingBox()).height).toBeLessThan(30);
  });

  describeOnEachStore("reviews", () => {
    test.each(Object.keys(WIDTHS))(
      "on a %s, finds who needs them among four agents, comments, and merges what they saw",
      async (device) => {
        vi.stubEnv("XDG_STATE_HOME", makeFolder().root);
        const [shop, blog] = [await supervised(), await supervised()];
        // With a shared store, a repository is known by its first commit.
        commitIn(blog, "post");
        blog.git("commit", "--quiet", "--amend", "--message=Another");
        blog.git("reset", "--quiet", blog.git("commit-tree", "HEAD^{tree}", "-m", "A blog"));
        const tasks = [
          await shop.start("Faster search"),
          await shop.start("New logo"),
          await blog.start("Fix the feed"),
          await blog.start("Round totals"),
        ];
        const agents = tasks.map((task, index) => hostSession("claude", task.path, { session: `s${index}` }));
        for (const agent of agents) await agent.fire("prompt");
        const task = tasks[3];
        await task.ok("fs.write", { path: "notes", content: "Unchanged later.\n" });
        await task.deliver("totals.js", "const tax = 0.2;\nconst total = net * <b>tax</b>;\n");
        await agents[3].fire("stop");

        const { page, button, sees } = await open(makeFolder().root, WIDTHS[device]);
        await sees("Ready for review");
        const rows = page.locator(".row");
        await expect.poll(() => rows.count()).toBe(4);
        expect(await rows.allInnerTexts()).toEqual([
          expect.stringMatching(/Round totals.*claude is idle/s),
          ...Array(3).fill(expect.stringContaining("claude is working")),
        ]);
        await rows.first().click();
        await page.getByRole("figure", { name: "notes" }).getByLabel("Seen").check();
        for (const [line, text] of [
          [1, "Read it from the settings."],
          [2, "Round this."],
        ]) {
          await page.getByRole("figure", { name: "totals.js" }).getByLabel(`Comment on line ${line}`).click();
          await page.keyboard.type(text);
          await button("Add comment").click();
        }
        await button("Send review").click();
        await sees("Not delivered yet");
        expect((await task.call("fs.list")).messages).toMatchObject([
          { path: "totals.js", line: 1, code: "const tax = 0.2;", text: "Read it from the settings." },
          { path: "totals.js", line: 2, code: "const total = net * <b>tax</b>;", text: "Round this." },
        ]);
        await sees(/^Delivered/);
        const commit = await task.deliver("totals.js", "const tax = 0.2;\nconst total = Math.round(net * tax);\n");
        await task.asks("task.merge");

        await page.getByRole("link", { name: "Open the request" }).click();
        await page.getByRole("heading", { name: "Merge 'Round totals' into main?" }).waitFor();
        const since = page.locator(".part", { hasText: "Changed since the last review" });
        await expect
          .poll(() => since.locator(".added, .removed").allInnerTexts())
          .toEqual(["-const total = net * <b>tax</b>;", "+const total = Math.round(net * tax);"]);
        await sees("Round this.");
        expect(await page.getByRole("figure", { name: "notes" }).getByLabel("Seen").isChecked()).toBe(true);
        expect(await page.locator(".page").evaluate((pane) => pane.scrollWidth - pane.clientWidth)).toBe(0);
        await task.ok("fs.write", { path: "late", content: "Nobody has seen this." });
        await task.ok("git.commit", { message: "Late" });
        await sees("The task has changed since it asked.");
        await button("Approve once").click();
        await sees("It has landed in main.");
        expect(blog.git("rev-parse", "main")).toBe(commit);
        await page.getByRole("link", { name: "Go to the task" }).click();
        await sees(/approved by .*, as/);
      },
    );
  });

  test("denying is never delayed, typed words grant nothing, and a grant can be revoked", async () => {
    const { root, start, json } = await supervised('[policy]\nexecute = "ask"\n');
    const task = await start("A");
    const first = await task.asks("shell.run", { command: "touch one" });
    await task.asks("shell.run", { command: "touch two" });
    const { page, button, sees } = await open(root, WIDTHS.desktop, `approvals/${first.approvalId}`);
    await page.locator('.primary[aria-disabled="false"]').waitFor();
    await page.keyboard.type("that is too risky\n");
    await page.keyboard.press("j");
    await page.getByRole("heading", { name: "Run touch two?" }).waitFor();
    await page.keyboard.type("dtoo ris");
    await page.reload();
    await page.getByLabel("Reason").press("End");
    await page.keyboard.type("ky\n");
    await page.getByRole("heading", { name: "Run touch one?" }).waitFor();
    expect((await task.fails("DENIED", "shell.run", { command: "touch two" })).message).toContain("too risky");
    expect([(await json("grants")).grants.length, (await json("approvals")).approvals.length]).toEqual([0, 1]);

    await button("Allow from now on…").click();
    await sees("From now on, this task's agent may run touch one.");
    await button("For this task").click();
    await sees("Nothing waits for you");
    await page.getByRole("link", { name: "Standing grants" }).click();
    await button("Revoke").click();
    await sees("You have none.");
    expect((await json("grants")).grants).toEqual([]);
  });

  test("a comment is typed where it was begun, though its line is in two diffs", async () => {
    const { root, start, cli } = await supervised();
    const task = await start("A");
    await task.deliver("a", "first\n");
    await cli("tell", "a", "Change it", "--at", "a:1");
    await task.deliver("a", "second\n");
    const { page, sees } = await open(root, WIDTHS.phone, `tasks/${task.taskSession}`);
    const since = page.locator(".part", { hasText: "Changed since the last review" });
    await expect.poll(() => page.getByLabel("Comment on line 1").count()).toBe(2);
    await since.getByLabel("Comment on line 1").click();
    await page.keyboard.type("Better");
    expect([await since.locator("textarea:focus").count(), await page.locator(".comment textarea").count()]).toEqual([
      1, 1,
    ]);
    await sees("1 comment to send");
    expect((await page.getByText("1 comment to send").boundingBox()).height).toBeLessThan(50);
  });

  test("a comment whose line has moved, or whose file is folded, can still be read, edited and deleted", async () => {
    const { root, start } = await supervised();
    const task = await start("A");
    await task.deliver("a", "first\n");
    await task.deliver("c", "other\n");
    const { page, button, sees } = await open(root, WIDTHS.phone, `tasks/${task.taskSession}`);
    const file = (name) => page.getByRole("figure", { name, exact: true });
    const footer = page.locator(".unsent");
    await file("c").getByLabel("Comment on line 1").click();
    await page.keyboard.type("Never mind");
    await button("Add comment").click();
    await file("a").getByLabel("Comment on line 1").click();
    await page.keyboard.type("Half");
    expect(await footer.locator(".comment").count()).toBe(0);

    await task.deliver("a", "above\nfirst\n");
    await footer.locator("textarea:focus").waitFor();
    await page.keyboard.type(" typed");
    await button("Add comment").click();
    expect(await footer.innerText()).toMatch(/a:1\s+first.*Half typed/s);
    await file("c").getByLabel("Seen").check();
    await footer.locator("li", { hasText: "Never mind" }).getByRole("button", { name: "Delete" }).click();
    await sees("1 comment to send");

    // A request's page has no box for a message, so it does not send one that was begun on the task's page.
    await page.getByLabel("Message").fill("Not ready");
    await task.asks("task.merge");
    await page.getByRole("link", { name: "Open the request" }).click();
    await page.getByRole("heading", { name: "Merge 'A' into main?" }).waitFor();
    await sees("Half typed");
    await button("Send review").click();
    await sees("Not delivered yet");
    expect((await task.call("fs.list")).messages).toMatchObject([{ path: "a", code: "first", text: "Half typed" }]);
  });

  test("PageDown scrolls a long request", async () => {
    const { root, asks } = await supervised('[policy]\nwrite = "ask"\n');
    const { approvalId } = await asks("fs.write", { path: "long", content: "line\n".repeat(200) });
    const { page, sees } = await open(root, WIDTHS.desktop, `approvals/${approvalId}`);
    await sees("long (new)");
    await page.keyboard.press("PageDown");
    expect(await page.locator(".page").evaluate((pane) => pane.scrollTop)).toBeGreaterThan(300);
  });

  test("answers a question, verifies, stops a process and discards, and the finished task keeps its title", async () => {
    const { root, start, ok } = await supervised('[policy]\nexecute = "allow"\n[verify]\ncommands = ["true"]\n');
    const task = await start("Round totals");
    await task.ok("fs.write", { path: "a", content: "" });
    await task.ok("process.start", { name: "web", command: "sleep 100" });
    const asking = task.ok("person.ask", { question: "Up or down?", options: ["Up", "Down"] });
    const { page, server, button, sees } = await open(root);
    await button("Down").click();
    expect((await asking).answer).toBe("Down");
    await button("Verify").click();
    await sees("verify passed");
    await button("Stop").click();
    await expect.poll(async () => (await task.ok("process.list")).processes[0].state).toBe("stopped");
    await button("Discard…").click();
    await button("Approve once").click();
    await sees("It is done.");
    expect((await ok("task.list", {}, { taskSession: "none" })).tasks).toEqual([]);
    await page.goto(`${server.address}#/traces`);
    await page.reload();
    await page.locator(".trace .task", { hasText: "Round totals" }).first().waitFor();
  });
});
