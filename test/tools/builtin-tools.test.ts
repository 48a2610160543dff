import { expect, test } from "vitest";
import { readBuiltinManifest } from "../../src/catalog/catalog.js";
import { validate } from "../../src/catalog/schema/validate.js";
import { openRepository } from "../support/workspace.js";

const { tools } = readBuiltinManifest();

test.each(tools)(
  "$name has an example that meets its schema, and refuses unknown fields",
  ({ example, inputSchema }) => {
    expect(validate(example, inputSchema)).toEqual({ value: example, faults: [] });
    expect(validate({ ...example, surplus: 1 }, inputSchema).faults).toEqual(["surplus is not a known field."]);
  },
);

test("tools.search filters, and tools.describe gives the schema", async () => {
  const { ok, fails } = await openRepository();
  const names = async (input) => (await ok("tools.search", input)).tools.map(({ name }) => name);
  for (const query of ["git.log", "git.lgo", "git_log"]) expect((await names({ query }))[0]).toBe("git.log");
  expect(await names({ query: "commit", category: "git", readOnly: true })).not.toContain("git.commit");
  expect(await names({ query: "file", limit: 2 })).toHaveLength(2);
  expect(await ok("tools.search", { query: "zzzqqq" })).toMatchObject({
    tools: [],
    categories: expect.arrayContaining(["fs", "git"]),
  });
  expect(await ok("tools.describe", { name: "fs_move" })).toMatchObject({
    effect: "write",
    inputSchema: { required: ["from", "to"] },
  });
  await fails("UNKNOWN_TOOL", "tools.describe", { name: "fs.mvoe" });
});

/** Model-written: what someone might ask who does not know the tool's name. */
const PLAIN_WORDS = Object.assign(
  {},
  ...Object.values(import.meta.glob("../catalog/plain-words/*.json", { eager: true, import: "default" })),
);

test("every tool is found by plain words", async () => {
  const { ok } = await openRepository();
  expect(Object.keys(PLAIN_WORDS).sort()).toEqual(tools.map(({ name }) => name).sort());
  for (const { name } of tools) {
    for (const query of PLAIN_WORDS[name]) {
      const found = (await ok("tools.search", { query, limit: 3 })).tools.map((tool) => tool.name);
      expect.soft(found, query).toContain(name);
    }
  }
});
