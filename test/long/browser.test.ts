import { spawn } from "node:child_process";
import { describe, expect, onTestFinished, test } from "vitest";
import { isLoopback, parseAddress } from "../../src/tools/browser/chromium/address.js";
import { Browsers } from "../../src/tools/browser/chromium/browsers.js";
import { findBrowser } from "../../src/tools/browser/chromium/executable.js";
import { browsersOf, OWN_ADDRESS, refOf, serve } from "../support/browser.js";
import { BIN, isRunning } from "../support/command.js";
import { withTasks } from "../support/tasks.js";

const installed = findBrowser({}) !== undefined;
if (!installed) console.warn("The tests that drive a browser are skipped: no Chrome or Chromium is installed.");

const FORM = `<title>Join</title><form action="/done">
  <label>Name <input name="name"></label>
  <label>Password <input name="word" type="password" oninput="console.error('typed', this.value)"></label>
  <label>PIN <input name="pin" type="password"></label>
  <label>Plan <select name="plan"><option value="f">Free<option value="p">Paid</select></label>
  <label><input type="checkbox" name="terms"> Terms</label>
  <button type="button" onclick="document.title = confirm('Sure?'); fetch('/broken'); missing()">Check</button>
  <a href="/done" download="list.txt">Export</a> <a href="/done" target="_blank">Help</a>
  <button>Send</button></form>`;
const PAGES = {
  "/": FORM,
  "/done": "<title>Done</title><script>fetch('/').then(() => document.body.append('Welcome'))</script><body>",
  "/broken": (response) => response.writeHead(500).end("No"),
};

test("an address needs no scheme, and only real loopback names count as loopback", () => {
  expect(parseAddress("localhost:3000/a").href).toBe("http://localhost:3000/a");
  expect(parseAddress("shop.test").href).toBe("https://shop.test/");
  for (const url of ["127.1:80", "[::1]:80", "app.localhost"])
    expect(isLoopback(parseAddress(url).hostname)).toBe(true);
  for (const url of ["localhost.test", "127.0.0.1.test", "http://localhost@shop.test"])
    expect(isLoopback(parseAddress(url).hostname)).toBe(false);
  for (const url of ["file:///a", "javascript:alert(1)", "chrome://version", "data:,a", "/a/b.html", " "])
    expect(() => parseAddress(url)).toThrow("not an http or https address");
});

test("a browser that is missing says what turns it on", async () => {
  const { fails } = await withTasks('[browser]\nexecutable = "no-such-browser"\n');
  expect((await fails("UNAVAILABLE", "browser.open", { url: "localhost:1" })).message).toContain("no-such-browser");
});

test("an idle context is closed, and the browser with it, but never during a call", async () => {
  const closed = [];
  const context = { on() {}, route: async () => {}, close: async () => closed.push("context") };
  const browser = {
    isConnected: () => true,
    newContext: async () => context,
    close: async () => closed.push("browser"),
  };
  const browsers = new Browsers(1);
  await browsers.using("a", () => browsers.sessionFor("a", async () => browser));
  await browsers.using("a", async () => {
    await browsers.using("b", () => browsers.sessionFor("b", async () => browser));
    await expect.poll(() => browsers.find("b")).toBeUndefined();
    expect(browsers.find("a")).toBeDefined();
  });
  await expect.poll(() => closed).toEqual(["context", "context", "browser"]);
});

describe.skipIf(!installed)("in Chromium", () => {
  test("a form is walked through without approval, and its passwords show nowhere", async () => {
    const { ok, call, fails } = await withTasks();
    const { port, seen } = await serve(PAGES);
    expect((await fails("NOT_FOUND", "browser.snapshot")).next).toContain("browser.open");
    const { text, ...opened } = await ok("browser.open", { url: `localhost:${port}` });
    expect(opened).toEqual({ url: `http://localhost:${port}/`, title: "Join", httpStatus: 200 });
    const at = (name) => ({ ref: refOf(text, name) });

    await ok("browser.fill", { ...at("Name"), text: "Åsa $& <b>" });
    const filled = await call("browser.fill", { ...at("Password"), text: 'walrus "tusk" 9' });
    await ok("browser.fill", { ...at("PIN"), text: "x7q" });
    expect(await ok("browser.select", { ...at("Plan"), values: ["Paid"] })).toMatchObject({ selected: ["p"] });
    await ok("browser.press", { ...at("Terms"), key: "Space" });
    const shown = await ok("browser.snapshot");
    expect(shown.text).toContain("Åsa $& <b>");
    const read = await ok("browser.evaluate", { expression: "() => new FormData(document.forms[0])" });
    expect(read.result).toContainEqual(["terms", "on"]);

    expect(await ok("browser.click", at("Check"))).toMatchObject({
      title: "false",
      events: [expect.stringMatching(/confirm.*dismissed.*Sure\?/)],
      errors: expect.arrayContaining([expect.stringContaining("missing is not defined")]),
    });
    expect(await ok("browser.click", { ...at("Check"), accept: true })).toMatchObject({ title: "true" });
    /** A click answers with the page that it leads to, unless that takes longer than it is willing to wait. */
    async function follow(name) {
      const { data, durationMs } = await call("browser.click", at(name));
      expect(data.title === "Done" || durationMs >= 2000, `${data.title} after ${durationMs} ms`).toBe(true);
      expect(await ok("browser.wait", { text: "Welcome" })).toMatchObject({ title: "Done" });
      return data;
    }
    await follow("Help");
    await call("browser.evaluate", { expression: "close()" });
    await ok("browser.wait", { url: "/done", gone: true });
    const { events = [] } = await ok("browser.click", at("Export"));
    await expect
      .poll(async () => (events.length > 0 ? events : (await ok("browser.errors")).events))
      .toEqual(["The download of list.txt was refused."]);
    await fails("VALIDATION_ERROR", "browser.fill", { ...at("Send"), text: "a" });
    await fails("CONFLICT", "browser.click", { selector: "button" });
    await fails("COMMAND_FAILED", "browser.evaluate", { expression: "missing()" });

    const { data, attachments } = await call("browser.screenshot");
    expect(attachments).toEqual([{ type: "image", mimeType: "image/png", data: expect.stringMatching(/^iVBOR/) }]);
    expect(JSON.stringify(await ok("artifact.list"))).toContain(data.artifactId);

    const sent = await follow("Send");
    expect(seen.urls.find((url) => url.includes("?"))).toBe(
      "/done?name=%C3%85sa+%24%26+%3Cb%3E&word=walrus+%22tusk%22+9&pin=x7q&plan=p&terms=on",
    );
    expect((await fails("NOT_FOUND", "browser.click", at("Send"))).next).toContain("browser.snapshot");
    await fails("TIMEOUT", "browser.wait", { text: "Welcome", gone: true }, { timeout: 0.2 });

    const errors = await ok("browser.errors", { clear: true });
    expect(errors.text).toMatch(/console: typed.*network: 500 GET \S+\/broken/s);
    const trace = await ok("trace.get", { id: filled.traceId });
    expect(JSON.stringify([filled, shown, read, sent, errors, trace])).not.toMatch(/walrus|x7q/);
    await ok("browser.evaluate", { expression: "for (let i = 0; i < 150; i++) console.error(i)" });
    const flood = await ok("browser.errors");
    expect([flood.total, flood.text.split("\n").length]).toEqual([150, 100]);
  });

  test("another host is reached only once a person has approved it", async ({ skip }) => {
    skip(!OWN_ADDRESS, "this machine has no address but loopback");
    const other = await serve({ "/": "<title>Other</title>" }, OWN_ADDRESS);
    const { url } = await serve({
      "/": `<title>Home</title><img src="${other.url}/i"><a href="${other.url}">Away</a>`,
      "/out": (response) => response.writeHead(302, { location: other.url }).end(),
      "/worker.js": (response) =>
        response
          .writeHead(200, { "content-type": "text/javascript" })
          .end(`oninstall = (event) => event.waitUntil(fetch("${other.url}").catch(() => {}))`),
    });
    const { start, answer } = await withTasks();
    const { ok, asks, fails } = await start("Look");
    const blocked = { blocked: [OWN_ADDRESS], next: expect.stringContaining("browser.open") };

    expect(await ok("browser.open", { url })).toMatchObject(blocked);
    expect(await ok("browser.click", { selector: "a" })).toMatchObject({ ...blocked, title: "Home" });
    const expression = `Promise.all([
      void open("${other.url}"),
      fetch("/out", { mode: "no-cors" }).catch(() => "refused"),
      new Promise((done) => { new WebSocket("ws://${OWN_ADDRESS}:${other.port}").onerror = () => done("refused") }),
      navigator.serviceWorker.register("/worker.js").then(() => navigator.serviceWorker.ready).then(() => "installed"),
    ])`;
    expect(await ok("browser.evaluate", { expression })).toMatchObject({
      ...blocked,
      title: "Home",
      result: [null, "refused", "refused", "installed"],
    });
    expect((await fails("DENIED", "browser.open", { url: `${url}/out` })).next).toContain(other.url);
    const request = await asks("browser.open", { url: other.url });
    expect(other.seen.connections).toBe(0);

    await answer(request, "a");
    expect(await ok("browser.open", { url: other.url })).toMatchObject({ title: "Other" });
    expect(await ok("browser.open", { url: `${other.url}/?again` })).toMatchObject({ title: "Other" });
    expect(await ok("browser.open", { url: `${url}/out` })).toMatchObject({ title: "Other" });
    await asks("browser.open", { url: "https://shop.invalid" });
  });

  test("tasks share a browser but no cookies, and it comes back from a hang and from a crash", async () => {
    const { ok, fails, start } = await withTasks();
    const { url } = await serve(PAGES);
    const task = await start("Look");
    await Promise.all([ok("browser.open", { url }), task.ok("browser.open", { url })]);
    await task.ok("browser.evaluate", { expression: "document.cookie = 'a=1'" });
    expect((await ok("browser.evaluate", { expression: "document.cookie" })).result).toBe("");
    const [pid, ...others] = browsersOf(process.pid);
    expect(others).toEqual([]);

    await fails("TIMEOUT", "browser.evaluate", { expression: "for (;;);" }, { timeout: 0.2 });
    expect((await fails("NOT_FOUND", "browser.snapshot")).next).toContain("browser.open");
    process.kill(pid, "SIGKILL");
    await expect.poll(async () => (await task.call("browser.snapshot")).error?.message).toContain("crashed");
    expect(await task.ok("browser.open", { url })).toMatchObject({ title: "Join" });

    expect(await ok("browser.close")).toEqual({ closed: true });
    expect(browsersOf(process.pid)).toHaveLength(1);
    await task.ok("task.finish");
    expect(browsersOf(process.pid)).toEqual([]);
  });

  test("the browser ends with a portal that is killed outright", async () => {
    const { root } = await withTasks();
    const { url, seen } = await serve({ "/": () => {} });
    const portal = spawn(process.execPath, [BIN, "call", "browser.open", JSON.stringify({ url })], {
      cwd: root,
      env: { ...process.env, TMPDIR: process.env.TEST_SCRATCH },
    });
    onTestFinished(() => void portal.kill());
    await expect.poll(() => seen.urls).toContain("/");
    const [pid] = browsersOf(portal.pid);
    expect(isRunning(pid)).toBe(true);
    portal.kill("SIGKILL");
    await expect.poll(() => isRunning(pid)).toBe(false);
  });
});
