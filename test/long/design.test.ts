import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { which } from "../../src/base/process/which.js";
import { indexPage } from "../../src/tools/design/pages/listing.js";
import { nameFor, slugOf } from "../../src/tools/design/pages/names.js";
import { guarded } from "../support/guarded.js";
import { makeFolder } from "../support/repository.js";
import { addRemote, commitIn } from "../support/tasks.js";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const ALLOWED = '[policy]\npublish = "allow"\n';
const TOOL = "design.publish";

async function designs(files, settings = ALLOWED) {
  const repository = await guarded(settings, { "a.md": "# One\n", "dot.png": Buffer.from(PNG, "base64"), ...files });
  async function publish(path, more = {}) {
    const data = await repository.ok(TOOL, { path, ...more });
    return { ...data, html: readFileSync(data.file, "utf8"), said: data.warnings.join("\n") };
  }
  return { ...repository, publish };
}

test("Markdown becomes one page, with a new version only when it changes", async () => {
  const text = `\uFEFF---\ntitle: "A <b> plan"\n---\n## Steps\n## Steps\n- [x] done\n\n|n|\n|-:|\n|1|\n
\`\`\`js\nconst a = "<i>";\n\`\`\`\n![dot](../dot.png) ![gone](gone.png) ![far](https://example.invalid/x.png)\n
<script>alert(1)</script><img src=/dot.png onerror=alert(2)><a href="javascript:alert(3)">x</a><kbd>K</kbd>`;
  const { publish, write, ok, git } = await designs({ "docs/plan.md": text.replaceAll("\n", "\r\n") });
  const first = await publish("docs/plan.md");
  expect(first).toMatchObject({ name: "docs-plan", title: "A <b> plan", version: 1 });
  for (const part of ['id="steps-1"', "checked", '<td align="right">', 'class="hljs-keyword"', PNG, "<kbd>K</kbd>"])
    expect(first.html).toContain(part);
  expect(first.html).not.toMatch(/alert|<script|example\.invalid|<b>|<i>|title:/);
  expect(first.said).toMatch(/gone.png is missing.*\n.*x.png is remote/);
  expect((await ok("artifact.read", { id: first.artifactId })).text).toContain("<!doctype html>");
  expect(git("status", "--porcelain")).toBe("");
  expect((await publish("docs/plan.md")).artifactId).toBe(first.artifactId);
  write("docs/plan.md", "Changed");
  expect(await publish("docs/plan.md")).toMatchObject({ version: 2, title: "plan" });
});

test("secrets and files outside the checkout stay out, and sizes are limited", async () => {
  vi.stubEnv("DEPLOY_TOKEN", "open-sesame-42");
  const data = `data:image/png;base64,AAAA/AIza${"b".repeat(35)}`;
  const { publish, path, fails, write } = await designs({
    ".env": "HIDDEN=1",
    "site/index.html": `<script src="../.env"></script><script src="env.js"></script><script src="../.git/config"></script>
      <link rel=stylesheet href="out.css"><img src="${data}"><p>open-sesame-42`,
  });
  const outside = makeFolder({ "out.css": "HIDDEN{}", "out.md": "HIDDEN" });
  symlinkSync(outside.path("out.css"), path("site/out.css"));
  symlinkSync(outside.path("out.md"), path("site/out.html"));
  symlinkSync(path(".env"), path("site/env.js"));
  const { html, warnings } = await publish("site");
  expect(html).not.toMatch(/HIDDEN|sesame|repositoryformat/);
  expect(html).toContain(data);
  expect(warnings).toHaveLength(6);
  await fails("OUTSIDE_WORKSPACE", TOOL, { path: "site/out.html" });
  await fails("DENIED", TOOL, { path: ".env" });
  await fails("DENIED", TOOL, { path: "a.md", to: ".git/pages" });
  await fails("VALIDATION_ERROR", TOOL, { path: "dot.png" });
  write("big.md", "x".repeat(3_000_000));
  await fails("TOO_LARGE", TOOL, { path: "big.md" });
});

test("an approval holds for the content that it showed", async () => {
  const { asks, answer, write, publish, exists } = await designs({}, "");
  const input = { path: "a.md", to: "out" };
  const request = await asks(TOOL, input);
  expect(request.effect).toBe("publish");
  expect(request.preview).toMatch(/the folder .*out\.\n.*sha256 \w{64}\nWrites:\n {2}a\/v1.html/);
  await answer(request);
  write("a.md", "# Swapped\n");
  await asks(TOOL, input);
  expect(exists("out")).toBe(false);
  write("a.md", "# One\n");
  expect((await publish("a.md", input)).published).toMatchObject({ version: 1, changed: true });
});

test("a folder keeps every version, and a person's files", async () => {
  const { publish, write, read, fails, decision } = await designs({ "out/index.html": "Mine" });
  const to = "out";
  await publish("a.md", { to });
  write("a.md", "# Two\n");
  expect((await publish("a.md", { to })).published).toMatchObject({ version: 2, index: "designs.html" });
  expect((await publish("a.md", { to })).published).toMatchObject({ version: 2, changed: false });
  expect(read("out/index.html")).toBe("Mine");
  expect(read("out/a/v1.html")).toContain("<title>One");
  expect(read("out/a/index.html")).toContain("<title>Two");
  expect(read("out/designs.html")).toMatch(/a\/index.html">Two.*a\/v2.html.*a\/v1.html/s);
  write("out/a/index.html", read("out/a/index.html").replace("Two", "Edited"));
  await fails("CONFLICT", TOOL, { path: "a.md", to });
  expect(await decision(TOOL, { path: "a.md", to: ".husky" })).toBe("ask");
});

test("a folder that is published into itself does not take in its own pages", async () => {
  const { publish } = await designs({ "site/index.html": "<h1>Home</h1>" });
  await publish("site", { to: "site/out" });
  expect((await publish("site", { to: "site/out" })).published).toMatchObject({ version: 1, changed: false });
});

test("a branch is built on the remote's tip, also after a lost race, and the checkout is untouched", async () => {
  // A hook plays the teammate below, which the sandbox would not let it.
  const repository = await designs({}, `${ALLOWED}[sandbox]\nmode = "off"\n`);
  const { publish, write, git, bytes } = repository;
  const { remote, teammate } = addRemote(repository);
  await publish("a.md", { to: "gh-pages" });
  teammate.git("fetch", "--quiet");
  teammate.git("switch", "--quiet", "gh-pages");
  const theirs = commitIn(teammate, "CNAME");
  // The teammate pushes between the fetch and the push.
  const race = `#!/bin/sh\nrm "$0"\nunset GIT_DIR\ngit -C "${teammate.root}" push --quiet\n`;
  write(".git/hooks/pre-push", race, 0o755);
  write("a.md", "# Two\n");
  const index = bytes(".git/index");
  const { published } = await publish("a.md", { to: "gh-pages" });
  expect(published).toMatchObject({ version: 2, pushed: true, commit: remote.git("rev-parse", "gh-pages") });
  expect(remote.git("rev-parse", "gh-pages^")).toBe(theirs);
  expect(remote.git("ls-tree", "-r", "--name-only", "gh-pages").split("\n").join(" ")).toBe(
    "CNAME a/index.html a/v1.html a/v2.html index.html toolcrib-designs.json",
  );
  expect(bytes(".git/index")).toEqual(index);
  expect(git("status", "--porcelain")).toBe(" M a.md");
  expect((await publish("a.md", { to: "gh-pages" })).published).toMatchObject({ changed: false, pushed: false });
});

test("without a remote the branch is local, and a checked-out one is refused", async () => {
  const { publish, git, fails } = await designs({ "d.md": "```mermaid\ngraph LR; A-->B\n```" });
  expect((await publish("d.md", { to: "branch:site", name: "Größe" })).said).toContain("no remote");
  expect((await publish("d.md", { to: "site", name: "Größe" })).published).toMatchObject({ changed: false });
  expect(git("log", "--format=%s", "site")).toBe("Publish größe, version 1");
  await fails("CONFLICT", TOOL, { path: "a.md", to: "main" });
  await fails("VALIDATION_ERROR", TOOL, { path: "a.md", to: "branch:--force" });
});

test("any path gives a name that is one safe file name, and any title stays text in the index", () => {
  const tags = (name, title) =>
    indexPage([{ name, title, versions: [{ version: 1, hash: "", publishedAt: "" }] }]).match(/[<>"]/g);
  const text = fc.oneof(fc.string(), fc.string({ unit: "binary", maxLength: 80, size: "max" }));
  fc.assert(
    fc.property(text, text, (path, title) => {
      const name = nameFor(path);
      expect(name).toMatch(/^[^-\s./\\:][^\s./\\:]*$/u);
      expect(slugOf(name)).toBe(name);
      expect(Buffer.byteLength(name)).toBeLessThan(255);
      expect(tags(name, title)).toEqual(tags("a", "a"));
    }),
  );
});

test("a branch builds on where it is pushed to", async () => {
  const repository = await designs({});
  const { publish, git } = repository;
  const mirror = makeFolder();
  addRemote(repository);
  mirror.git("init", "--quiet", "--bare");
  git("config", "remote.origin.pushurl", mirror.root);
  await publish("a.md", { to: "gh-pages" });
  git("branch", "-D", "gh-pages");
  await publish("a.md", { to: "gh-pages", name: "b" });
  expect(mirror.git("rev-list", "--count", "gh-pages")).toBe("2");
});

test("a published commit is signed if git says so, and is not published unsigned", async () => {
  const repository = await designs({});
  const { publish, git, call } = repository;
  const { remote } = addRemote(repository);
  const keys = makeFolder();
  git("config", "gpg.format", "ssh");
  git("config", "user.signingKey", keys.path("key"));
  git("config", "commit.gpgSign", "yes");
  expect((await call(TOOL, { path: "a.md", to: "gh-pages" })).error.message).toContain(keys.path("key"));
  expect(remote.git("branch", "--list", "gh-pages")).toBe("");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", keys.path("key")]);
  keys.write("signers", `me ${keys.read("key.pub")}`);
  await publish("a.md", { to: "gh-pages" });
  const signers = `gpg.ssh.allowedSignersFile=${keys.path("signers")}`;
  expect(remote.git("-c", signers, "log", "--format=%G?", "gh-pages")).toBe("G");
});

test("a tag's name in prose stays text", async () => {
  const { publish } = await designs({ "a.md": "Use a <textarea> and Promise<User>.\n\nThe rest" });
  expect((await publish("a.md")).html).toMatch(/a &lt;textarea&gt; and Promise&lt;User&gt;.*The rest/s);
});

test("a grant is for one destination, and nothing is published under a mistaken name or branch", async () => {
  const repository = await designs({ "a.html": "<h1>Other</h1>" }, "");
  const { asks, answer, decision, fails, git } = repository;
  await answer(await asks(TOOL, { path: "a.md", to: "out" }), "a");
  await repository.publish("a.md", { to: "out" });
  expect(await decision(TOOL, { path: "a.md", to: "gh-pages" })).toBe("ask");
  expect((await fails("CONFLICT", TOOL, { path: "a.html", to: "out" })).message).toContain("made from a.md");
  await fails("VALIDATION_ERROR", TOOL, { path: "a.md", to: "origin/gh-pages" });
  addRemote(repository);
  git("branch", "wip");
  expect((await asks(TOOL, { path: "a.md", to: "wip" })).reason).toContain("holds other work");
});

const executablePath = ["chromium", "google-chrome"].map((name) => which(name, { cwd: process.cwd() })).find(Boolean);
if (!executablePath) console.warn("Skipping the design test in a browser: no chromium or google-chrome is on PATH.");

test.skipIf(!executablePath)("in Chromium, diagrams are drawn, pages work, and no request leaves", async () => {
  const { publish } = await designs({
    "d.md": "```mermaid\ngraph LR; Ticket-->Review\n```\n\n```mermaid\nnonsense\n```\n![](http://127.0.0.1:9/x.png)",
    "site/index.html": `<title>Home</title><link rel=stylesheet href=css/a.css><script defer src=a.js></script>
      <script src="http://127.0.0.1:9/x.js"></script><h1>Home</h1><img srcset="../dot.png 1x"><a href="more/">Next</a>`,
    "site/css/a.css": '@import "b.css" screen; body{background:url(../../dot.png)}',
    "site/css/b.css": '@import url(a.css); h1{color:rgb(1,2,3)} p::after{content:"</style>"}',
    "site/a.js":
      'document.querySelector("h1").textContent = "</script> ran"; fetch("http://127.0.0.1:9/").catch(() => {})',
    "site/more/index.html":
      '<h1></h1><script type=module src=/m.js></script><a href="#end">Down</a><p id=end>End</p><form action="../"><button>Back</button></form>',
    "site/m.js": 'import { word } from "./word.js"; document.querySelector("h1").textContent = word;',
    "site/word.js": 'export const word = "Imported";',
  });
  const { chromium } = await import("playwright-core");
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
  const browser = await chromium.launch({ executablePath, args });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const requests = [];
  await page.route(/^https?:/, (route) => {
    requests.push(route.request().url());
    return route.abort();
  });

  await page.goto(pathToFileURL((await publish("d.md")).file).href);
  expect(await page.locator(".diagram svg .node").last().textContent()).toBe("Review");
  expect(await page.locator(".diagram .quiet").textContent()).toContain("No diagram type");

  await page.goto(pathToFileURL((await publish("site")).file).href);
  const frame = page.frameLocator("iframe");
  expect(await frame.getByText("</script> ran").evaluate((h1) => getComputedStyle(h1).color)).toBe("rgb(1, 2, 3)");
  expect(await frame.locator("img").evaluate((image) => image.decode().then(() => image.naturalWidth))).toBe(1);
  await frame.getByText("Next").click();
  await frame.getByText("Imported").waitFor();
  await frame.getByText("Down").click();
  expect(await frame.locator(":target").textContent()).toBe("End");
  await frame.getByText("Back").click();
  await frame.getByText("</script> ran").waitFor();
  expect(requests).toEqual([]);
});
