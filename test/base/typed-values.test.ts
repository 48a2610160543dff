import { expect, test } from "vitest";
import { readSettings } from "../../src/base/settings/settings.js";
import { readSkills } from "../../src/catalog/skills.js";
import { sourceName } from "../../src/sources/config-values.js";
import { makeFolder } from "../support/repository.js";

test("a decimal in quotes is a number, unless its point may mark thousands", async () => {
  const { root } = makeFolder({
    "ai-workspace.toml": '[limits]\nrunning_after_seconds = "12.5"\n[retention]\ndays = "1.000"\n',
  });
  const { settings, problems } = await readSettings(root, true);
  expect([settings.limits.running_after_seconds, problems]).toMatchObject([12.5, [{ line: 4 }]]);
});

test("a server's name keeps a letter that has an accent", () => {
  expect(sourceName("Café docs")).toBe("Cafe_docs");
});

test("a skill's description has no NUL", () => {
  const { root } = makeFolder({ ".agents/skills/a/SKILL.md": "---\ndescription: Cut a release.\0\n---\n" });
  expect(readSkills(root)[0].description).toBe("Cut a release.");
});
