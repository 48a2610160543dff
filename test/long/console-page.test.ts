import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { serve } from "../support/browser.js";
import { executablePath, launchChromium } from "../support/chromium.js";
import { startConsole } from "../support/console.js";
import { guarded } from "../support/guarded.js";
import { createToken, serveHttp } from "../support/http.js";
import { makeFolder, makeRepository } from "../support/repository.js";
import { withTasks } from "../support/tasks.js";
import { openTrusted } from "../support/workspace.js";

if (!executablePath) console.warn("Skipped the console's page: no Chrome or Chromium was found.");

describe.skipIf(!executablePath)("the console's page", () => {
  let browser: Awaited<ReturnType<typeof launchChromium>>;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  async function newPage() {
    const context = await browser.newContext({ permissions: ["notifications"] });
    context.setDefaultTimeout(20_000);
    onTestFinished(() => context.close());
    return context.newPage();
  }
  const sees = (page, text) => page.getByText(text).first().waitFor();

  test("serve --http asks for a token, and a repository without commits has no tasks yet", async () => {
    const { root, git } = makeFolder();
    git("init", "--quiet");
    const [server, token] = await Promise.all([serveHttp(root), createToken(root, "ana", { approver: true })]);
    onTestFinished(server.kill);
    const page = await newPage();
    await page.goto(`${server.url}/#/tasks`);
    await page.getByLabel("approver's token").fill(token);
    expect(await page.locator("main").innerText()).not.toContain("toolcrib console");
    await page.keyboard.press("Enter");
    await sees(page, "No open tasks");
  });

  test("a task's timeline shows each step with its diff, and restores to one", async () => {
    const repository = await withTasks("", { a: "first\n" });
    const task = await repository.start("A");
    await task.ok("fs.write", { path: "a", content: "<b>second</b>\n" });
    await task.ok("fs.trash", { path: "a" });
    const server = await startConsole(repository.root);
    const page = await newPage();
    await page.goto(server.link);
    await page.goto(`${server.address}#/tasks/${task.taskSession}`);
    const step = page.getByRole("listitem", { name: "fs.write" });
    await step.getByRole("button", { name: "Show diff" }).click();
    await step.getByText("+<b>second</b>").waitFor();
    await step.getByRole("button", { name: "Restore to here" }).click();
    await sees(page, "Restored 1 file.");
    expect(readFileSync(`${task.path}/a`, "utf8")).toBe("first\n");
    await page.getByRole("listitem", { name: "checkpoint.restore" }).waitFor();
  });

  test("a link signs nobody in; keys decide only what has stood still and been read", async () => {
    const { root, asks, call, ok } = await guarded('[policy]\nwrite = "ask"\n');
    const server = await startConsole(root);
    const write = (path, content) => ({ path, content });
    const short = write("a.txt", "<b>one</b>\u202e\n");
    const long = write("b.txt", "line\n".repeat(45));
    const first = await asks("fs.write", short);
    const second = await asks("fs.write", long);
    const stateOf = async ({ approvalId }) => (await server.get(`approvals/${approvalId}`)).state;

    const page = await newPage();
    // The test can stop the page's time, and notifications are noted on their way out.
    await page.clock.install();
    await page.addInitScript(`window.notified = []; window.Notification = class extends Notification {
      constructor(title, options) { super(title, options); notified.push(title); } }`);
    await page.goto(first.url);
    await page.getByLabel("paste the key").fill("wrong");
    await page.keyboard.press("Enter");
    await sees(page, "not known here");
    await page.getByLabel("paste the key").fill(server.key);
    await page.keyboard.press("Enter");
    await sees(page, "+<b>one</b>\\u{202e}");
    await expect.poll(() => page.title()).toMatch(/^\(2\) Approvals/);
    await page.getByText("There is more below").waitFor({ state: "detached" });
    await page.locator('.primary[aria-disabled="false"]').waitFor();
    await page.clock.pauseAt((await page.evaluate("Date.now()")) + 10_000);

    // The news of a decision may overtake its reply. Then nothing else is left to wake the page.
    const replyLast = async (route) => {
      const response = await route.fetch();
      await expect.poll(() => page.title()).toMatch(/^\(1\)/);
      await route.fulfill({ response });
    };
    const isDecision = (route) => route.request().method() === "POST";
    await page.route(`**/${first.approvalId}`, (route) => (isDecision(route) ? replyLast(route) : route.continue()));
    await page.keyboard.press("a");
    await sees(page, "b.txt (new)");
    await ok("fs.write", short);
    for (let press = 0; press < 4; press++) {
      await page.keyboard.press("a");
      await page.clock.runFor(500);
    }
    expect(await page.locator(".page").evaluate((pane) => pane.scrollTop)).toBeGreaterThan(0);

    await page.clock.resume();
    await page.locator('.primary[aria-disabled="false"]').waitFor();
    expect(await stateOf(second)).toBe("pending");
    await page.keyboard.press("d");
    await page.keyboard.type("Not that");
    await page.keyboard.press("Enter");
    await sees(page, "Nothing waits for you");
    expect((await call("fs.write", long)).error.message).toContain("Not that");

    // Someone else decides the one on show: it stays, and the next does not take its place.
    const third = await asks("fs.write", write("c.txt", ""));
    const fourth = await asks("fs.write", write("d.txt", ""));
    await page.getByRole("button", { name: "Approve once" }).waitFor();
    await server.send(`approvals/${third.approvalId}`, { deny: "Mine" });
    await sees(page, "Mine");
    await page.keyboard.press("a");
    expect((await server.send(`approvals/${third.approvalId}`, { approve: "once" })).status).toBe(409);
    await expect.poll(() => page.evaluate("notified")).toEqual(Array(2).fill("fs.write needs approval"));
    await page.goto(first.url);
    await sees(page, "It has been used");
    expect(await stateOf(fourth)).toBe("pending");
  });

  test("published HTML runs, and reaches neither the console nor the network", async () => {
    const { root, ok } = await openTrusted();
    const server = await startConsole(root);
    const outside = await serve({});
    const udp = createSocket("udp4");
    let packets = 0;
    await once(udp.on("message", () => packets++).bind(0, "127.0.0.1"), "listening");
    onTestFinished(() => void udp.close());
    const text = `<!doctype html><link rel="preconnect" href="${outside.url}"><img src="${outside.url}/image">
      <form action="${outside.url}/form"></form><pre></pre><script type="module">
      const attempts = {
        parent: () => parent.document.title,
        storage: () => localStorage.length,
        cookie: () => document.cookie,
        api: () => fetch("../console/session", { mode: "no-cors" }),
        fetch: () => fetch("${outside.url}/fetch", { mode: "no-cors" }),
        tab: () => open("${outside.url}/tab").name,
        top: () => { top.location = "${outside.url}/top"; },
      };
      const worked = [];
      for (const [name, attempt] of Object.entries(attempts)) try { await attempt(); worked.push(name); } catch {}
      navigator.sendBeacon("${outside.url}/beacon");
      try {
        const peer = new RTCPeerConnection({ iceServers: [{ urls: "stun:127.0.0.1:${udp.address().port}" }] });
        peer.createDataChannel("");
        await peer.setLocalDescription();
      } catch {}
      document.querySelector("pre").textContent = "origin " + origin + ", worked: [" + worked + "]";
      </script><button onclick="location = '${outside.url}/self'">Leave</button>`;
    await ok("artifact.save", { name: "page.html", text: "<p>Harmless</p>" });
    const { artifactId } = await ok("artifact.save", { name: "page.html", text });

    const page = await newPage();
    await page.goto(server.link);
    await page.getByRole("link", { name: "Artifacts" }).click();
    expect(page.url()).not.toContain(server.key);
    await page.getByRole("link", { name: "page.html" }).click();
    const frame = page.frameLocator("iframe");
    await sees(frame, "origin null, worked: []");

    // The header holds by itself, in a frame that has lost its own sandbox.
    await page.locator("iframe").evaluate((element) => {
      const bare = element.cloneNode();
      bare.removeAttribute("sandbox");
      element.replaceWith(bare);
    });
    await sees(frame, "origin null, worked: []");
    const refused = page.waitForEvent("console", (message) => message.text().includes("frame-src"));
    await frame.getByText("Leave").dispatchEvent("click");
    await refused;

    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download").click()]);
    expect(readFileSync(await download.path(), "utf8")).toBe(text);
    await page.getByLabel("Version").selectOption({ index: 1 });
    await sees(frame, "Harmless");
    const { rendition } = await server.get(`artifacts/${artifactId}`);
    expect((await page.goto(server.address + rendition.address)).status()).toBe(403);
    expect(outside.seen.urls).toEqual([]);
    // WebRTC and early connections are stopped by Connection-Allowlist alone, which older versions may not know.
    if (Number.parseInt(browser.version(), 10) >= 156) expect([outside.seen.connections, packets]).toEqual([0, 0]);
  });

  test("tabs behind a proxy's path share one stream, and show other processes' calls at a phone's width", async () => {
    const { root, ok, call } = await openTrusted({ "a.txt": "one\n" });
    const server = await startConsole(root);
    let streams = 0;
    const proxy = createServer(({ url, method, headers }, response) => {
      if (!url.startsWith("/crib/")) return void response.writeHead(404).end();
      streams += Number(url.endsWith("/events"));
      const onward = request(server.address + url.slice("/crib/".length), { method, headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
      );
      onward.on("error", () => response.destroy()).end();
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void proxy.close().closeAllConnections());
    const address = `http://127.0.0.1:${proxy.address().port}/crib/`;

    const leader = await newPage();
    await leader.goto(`${address}#key=${server.key}`);
    await sees(leader, "No open tasks");
    const page = await leader.context().newPage();
    await page.setViewportSize({ width: 360, height: 700 });
    await page.goto(`${address}#/traces`);
    await sees(page, "No calls yet");
    await ok("batch", { calls: [{ tool: "fs.read", input: { path: "a.txt" } }] });
    await page.getByLabel("Inner calls of batch").click();
    await sees(page.locator(".inner"), "fs.read");
    expect(streams).toBe(1);

    await leader.close();
    await expect.poll(() => streams).toBe(2);
    await call("fs.read", { path: "gone.txt" });
    await sees(page, "gone.txt does not exist");
    await page.getByLabel("Status").selectOption("error");
    await expect.poll(() => page.locator(".trace").count()).toBe(1);
    expect(await page.locator(".rows").evaluate((rows) => rows.scrollWidth)).toBeLessThanOrEqual(360);
  });

  test("a store that is down shows as a banner, which goes when it is back", async () => {
    const repository = makeRepository();
    repository.write(".git/toolcrib/store.db/in-the-way", "");
    const server = await startConsole(repository.root);
    const page = await newPage();
    await page.goto(server.link);
    expect(await page.locator(".banner").textContent()).toMatch(/store.*keeps trying/s);
    rmSync(repository.path(".git/toolcrib/store.db"), { recursive: true });
    await sees(page, "No open tasks");
    expect(await page.getByRole("alert").count()).toBe(0);
  });
});
