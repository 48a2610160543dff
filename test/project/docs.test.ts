import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT, toolcrib } from "../support/command.js";

const DOCS = readdirSync(join(PROJECT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []));
const proseOf = (page) => readFileSync(join(PROJECT, page), "utf8").replace(/^```.*?^```/gms, "");
const anchorsIn = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link between the pages leads to a file and a heading that exist", () => {
  const broken = [...DOCS, "README.md", "CONTRIBUTING.md", "CHANGELOG.md"].flatMap((page) =>
    [...proseOf(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(join(PROJECT, target)) && (!anchor || anchorsIn(target).includes(anchor))
        ? []
        : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test("the README lists every page, and the page of commands lists every command", async () => {
  expect(DOCS.filter((page) => !proseOf("README.md").includes(`](${page})`))).toEqual([]);
  const commands = (await toolcrib(PROJECT, ["--help"])).stdout.match(/(?<=^ {2})(?!help)[a-z]+/gm);
  expect(commands.filter((name) => !new RegExp(`\`${name}[ \`]`).test(proseOf("docs/commands.md")))).toEqual([]);
});
