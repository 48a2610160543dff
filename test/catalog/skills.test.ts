import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readBuiltinManifest } from "../../src/catalog/catalog.js";
import { CHECKED, withStream } from "../support/tasks.js";
import { openRepository } from "../support/workspace.js";

test.each([
  [
    "---\nname: fixer\ndescription: Use when: tests fail # twice\nargument-hint: [a] or b\n---\nSteps.",
    "Use when: tests fail # twice",
  ],
  [
    '\uFEFF---\r\nName: "fixer"\r\nDescription: >\r\n  Use when\r\n  tests fail\r\n---\r\nSteps.',
    "Use when tests fail",
  ],
])("the skill %j loads whole, is listed in steering and is found by search", async (text, description) => {
  const { ok, workspace } = await openRepository({ ".claude/skills/folder/SKILL.md": text });
  expect((await ok("skills.get", { name: "fixer" })).text).toMatch(/^---\n.*Steps.$/s);
  expect(await workspace.getSteering()).toContain(`- fixer: ${description}\n`);
  expect((await ok("tools.search", { query: "failing tests" })).skills[0]).toEqual({ name: "fixer", description });
});

test("a skill added after a search is found by a later one", async () => {
  const { ok, root } = await openRepository();
  const found = async () => (await ok("tools.search", { query: "rotate certificates" })).skills?.[0].name;
  expect(await found()).toBeUndefined();
  mkdirSync(join(root, ".agents/skills/rotate"), { recursive: true });
  writeFileSync(join(root, ".agents/skills/rotate/SKILL.md"), "---\ndescription: Rotate certificates\n---\nSteps.");
  await expect.poll(found).toBe("rotate");
});

test("a repository's skill replaces a shipped one, and one without front matter is kept and reported", async () => {
  const { ok, workspace } = await openRepository({ ".agents/skills/review/SKILL.md": "Our own." });
  expect((await ok("skills.get", { name: "review" })).text).toBe("Our own.");
  expect(await workspace.getSteering()).toContain("review/SKILL.md:1: It has no description");
});

test("every tool that a shipped skill names exists", async () => {
  const { ok } = await openRepository();
  const { skills } = await ok("skills.list");
  expect(skills.map(({ name }) => name)).toEqual([
    "error-to-fix",
    "handoff",
    "review",
    "task-lifecycle",
    "ticket-to-pr",
  ]);
  const texts = await Promise.all(skills.map(async ({ name }) => (await ok("skills.get", { name })).text));
  const named = [...texts.join().matchAll(/`(\w+\.[\w.]+|verify)`/g)].map(([, name]) => name);
  expect(readBuiltinManifest().tools.map(({ name }) => name)).toEqual(expect.arrayContaining(named));
});

test("the lifecycle works as written, with no question asked", async () => {
  const { ok, git } = await withStream(CHECKED);
  const inputs = {
    "task.start": { title: "A", stream: "s" },
    "context.search": { query: "readme" },
    "fs.edit": { path: "README.md", old: "two", new: "2" },
    "git.commit": { message: "Use a digit" },
  };
  let taskSession: string | undefined;
  for (const [, tool] of (await ok("skills.get", { name: "task-lifecycle" })).text.matchAll(/^\d\. `([\w.]+)`/gm)) {
    const data = await ok(tool, inputs[tool], { taskSession });
    taskSession ??= data.taskSession;
  }
  expect([git("show", "stream/s:README.md"), (await ok("task.list")).tasks]).toEqual(["one\n2\nthree", []]);
});
