import fc from "fast-check";
import { expect, test } from "vitest";
import { createToolSearch } from "./tool-search.js";

const tool = (name: string, description = "", more = {}) => ({ name, description, inputSchema: {}, ...more });

const search = createToolSearch([
  tool("fs.read_many", "Like fs.read: read, read and read from the fs."),
  tool("fs.read", "Show a file."),
  tool("fs-read", "Another spelling."),
  tool("cli.jq", "A processor.", { keywords: "Use it to filter JSON" }),
  tool("cli.which", "Locate a program."),
  tool("[", "Evaluate a condition."),
  tool("deploy", "Ship it.", {
    inputSchema: {
      $ref: "#/$defs/input",
      $defs: { input: { properties: { dryRun: true, to: { description: "The Kubernetes cluster." } } } },
    },
  }),
]);
const names = async (query: string, accept?: (tool: { name: string }) => boolean) =>
  (await search(query, { limit: 5, accept })).map(({ name }) => name);

test.each([
  ["its name", "fs.read", "fs.read"],
  ["its name, though another is spelled alike", " fs-read ", "fs-read"],
  ["its name with other separators", "FS_read", "fs.read"],
  ["a name of punctuation", "[", "["],
  ["a name that is a stop word", "which", "cli.which"],
  ["its name with a typo", "delpoy", "deploy"],
  ["a keyword", "json", "cli.jq"],
  ["a parameter's name", "dry run", "deploy"],
  ["a parameter's description", "kubernetes", "deploy"],
])("a tool is found by %s", async (_, query, name) => {
  expect((await names(query))[0]).toBe(name);
});

test.each(["", "?", "the", "zzzqqq"])("%j finds nothing", async (query) => {
  expect(await names(query)).toEqual([]);
});

test("the filter holds for an exact name too", async () => {
  expect(await names("fs.read", ({ name }) => name === "fs.read_many")).toEqual(["fs.read_many"]);
  expect(await names("which", () => false)).toEqual([]);
});

test("any tool comes first for its own name, and only once", async () => {
  const tools = fc.uniqueArray(fc.stringMatching(/^[abAB._-]{1,6}$/), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(tools, async (all) => {
      const find = createToolSearch(all.map((name) => tool(name, all.join(" "))));
      for (const name of all) {
        const found = (await find(name, { limit: 5 })).map((hit) => hit.name);
        expect(found.lastIndexOf(name)).toBe(0);
      }
    }),
  );
});
