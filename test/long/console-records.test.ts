import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { locateRepository } from "../../src/base/git/repository.js";
import { setTrust } from "../../src/policy/trust.js";
import { executablePath, launchChromium } from "../support/chromium.js";
import { toolcrib } from "../support/command.js";
import { startConsole } from "../support/console.js";
import { createToken, serveHttp } from "../support/http.js";
import { connect } from "../support/mcp.js";
import { makeRepository } from "../support/repository.js";
import { withTasks } from "../support/tasks.js";
import { openTrusted } from "../support/workspace.js";

if (!executablePath) console.warn("Skipped the console's records: no Chrome or Chromium was found.");

describe.skipIf(!executablePath)("the console's traces, artifacts, catalog and sign-in", () => {
  let browser: Awaited<ReturnType<typeof launchChromium>>;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  async function newPage() {
    const context = await browser.newContext();
    context.setDefaultTimeout(10_000);
    onTestFinished(() => context.close());
    return context.newPage();
  }
  const sees = (page, text) => page.getByText(text).first().waitFor();

  /** Starts the console, and opens a page that is signed in to it. */
  async function signedIn(root, env = {}) {
    const server = await startConsole(root, env);
    const page = await newPage();
    await page.goto(server.link);
    await sees(page, "Live");
    return { server, page, visit: (route) => page.goto(`${server.address}#/${route}`) };
  }

  test("a failed verification's trace shows the end of its output, and leads to its log", async () => {
    const repository = await withTasks('[verify]\ncommands = ["sh check.sh"]\n', {
      "check.sh": "seq 3000; echo '<b>2 tests</b> failed'; exit 1",
    });
    const { traceId } = await (await repository.start("A")).call("verify");
    const { page, visit } = await signedIn(repository.root);
    await visit(`traces/${traceId}`);
    await sees(page, "<b>2 tests</b> failed");
    await page.locator(".facts").getByRole("link", { name: "verify" }).click();
    await page.getByRole("button", { name: "Download" }).waitFor();
    expect(await page.locator("pre").innerText()).toContain("\n1500\n");
  });

  test("the charts count the calls that the tool filter lists, in any letter case, and interrupted ones", async () => {
    const { root, ok } = await openTrusted({ a: "" });
    await ok("fs.read", { path: "a" });
    await ok("fs.list");
    await ok("git.status");
    const { call, transport } = await connect(root);
    call("shell.run", { command: "sleep 5" }).catch(() => {});
    await expect.poll(async () => (await ok("trace.list", { status: "running" })).traces).toHaveLength(1);
    process.kill(transport.pid, "SIGKILL");
    const { page, visit } = await signedIn(root);
    await visit("traces");
    const totals = async () => (await page.locator("figcaption").innerText()).replace(/\s+/g, " ");
    await expect.poll(totals).toContain("0 errors 1 interrupted");
    for (const [tool, calls] of [
      ["FS.Read", 1],
      ["git.commit", 0],
      ["Fs", 2],
      ["shell.run", 1],
    ]) {
      await page.getByLabel("Tool", { exact: true }).fill(tool);
      await expect.poll(totals).toMatch(new RegExp(`^${calls} calls? 0 errors`));
      await expect.poll(() => page.locator("[data-row]").count()).toBe(calls);
    }
  });

  test("links and forms lead from one page of a design to another", async () => {
    const { root, ok } = await openTrusted({
      "site/index.html": '<h1>Home</h1><a href="https://example.invalid/">Away</a> <a href="cart.html#pay">Buy</a>',
      "site/cart.html": `<h1>Cart</h1><form action="done.html" style="margin:200vh 0" id="pay">
        <button>Pay</button><button formaction="index.html">Cancel</button></form>`,
      "site/done.html": '<h1>Thanks</h1><a href="cart.html">Again</a>',
    });
    const { artifactId } = await ok("design.publish", { path: "site" });
    const { page, visit } = await signedIn(root);
    await visit(`artifacts/${artifactId}`);
    const design = page.frameLocator("iframe").frameLocator("iframe");
    await design.getByText("Away").click();
    await design.getByText("Buy").click();
    await sees(design, "Cart");
    await expect.poll(() => design.locator("body").evaluate(() => scrollY)).toBeGreaterThan(0);
    await design.getByText("Pay").click();
    await sees(design, "Thanks");
    await design.getByText("Again").click();
    await design.getByText("Cancel").click();
    expect(await design.getByRole("heading", { name: "Home" }).innerText()).toBe("Home");
  });

  test("Markdown is shown as Markdown whatever its name, with task lists and whole emoji", async () => {
    const { root, ok } = await openTrusted();
    const emoji = "👩🏽\u200d💻 ❤\ufe0f\u200d🔥";
    const text = `# Notes\n\n- [x] done ${emoji}\n- [ ] open a\u200db\u202e <i>c</i>\n\n\`\`\`\n- [ ] code\n\`\`\`\n`;
    const { server, page, visit } = await signedIn(root);
    for (const [name, fileName] of [
      ["design/notes.md", "design-notes.md"],
      ["design/notes", "design-notes.md"],
      ["release notes 1.2", "release-notes-1.2.md"],
    ]) {
      const { artifactId } = await ok("artifact.save", { name, text });
      expect((await server.get(`artifacts/${artifactId}`)).fileName).toBe(fileName);
      await visit(`artifacts/${artifactId}`);
      const frame = page.frameLocator(`iframe[title="${name}"]`);
      await frame.getByRole("heading", { name: "Notes" }).waitFor();
      expect(await frame.getByRole("checkbox").evaluateAll((all) => all.map((box) => box.checked))).toEqual([
        true,
        false,
      ]);
      expect(await frame.locator("li").allTextContents()).toEqual([
        ` done ${emoji}`,
        " open a\\u{200d}b\\u{202e} <i>c</i>",
      ]);
      expect(await frame.locator("pre").innerText()).toContain("- [ ] code");
    }
  });

  test("the catalog calls a tool unavailable only if it is so for every agent", async () => {
    const { root, call, ok } = await openTrusted({
      ".toolcrib/tools/own.ts": `import { defineTool, z } from "toolcrib";
        export default defineTool({ name: "own", description: "Mine.", effect: "read", input: z.object({}), run: () => ({}) });`,
    });
    await ok("own");
    setTrust(locateRepository(root), false);
    const { page, visit } = await signedIn(root, { SENTRY_AUTH_TOKEN: "only-the-console-has-this" });
    await visit("catalog/linear.view?query=linear.view");
    await sees(page, "LINEAR_API_KEY is not set");
    await page.locator("[data-row]").first().waitFor();
    expect(await page.locator("body").innerText()).not.toMatch(/unavailable/i);
    await sees(page, "Depends on the agent's environment");

    await call("sentry.projects");
    await ok("trace.list");
    await visit("catalog/sentry.projects");
    await sees(page, "SENTRY_AUTH_TOKEN is not set");
    await visit("catalog/own");
    await sees(page, "Unavailable: this repository is not trusted");
  });

  test("the sign-in field takes the whole address, and signing out gives no reason", async () => {
    const server = await startConsole(makeRepository().root);
    const page = await newPage();
    await page.goto(server.address);
    await page.getByLabel("paste the key").fill(` ${server.link} `);
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Sign out" }).click();
    await sees(page, "Sign in to toolcrib");
    expect(await page.getByRole("alert").count()).toBe(0);
  });

  test("a person whose token is revoked is told why they must sign in again, also after a reload", async () => {
    const { root } = makeRepository();
    const [server, token] = await Promise.all([serveHttp(root), createToken(root, "ana", { approver: true })]);
    onTestFinished(server.kill);
    const page = await newPage();
    await page.goto(`${server.url}/#key=${token}`);
    await sees(page, "Live");
    await toolcrib(root, ["token", "revoke", "ana"]);
    await page.goto(`${server.url}/#/traces`);
    expect(await page.getByRole("alert").innerText()).toContain("revoked");
    await page.reload();
    expect(await page.getByRole("alert").innerText()).toContain("revoked");
  });
});
