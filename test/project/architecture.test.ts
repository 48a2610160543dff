import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";
import { readBuiltinManifest } from "../../src/catalog/catalog.js";
import { PROJECT } from "../support/command.js";

const sources = readdirSync(`${PROJECT}src`, { recursive: true })
  .filter((file) => file.endsWith(".ts") && !file.endsWith(".test.ts"))
  .map((file) => ({ file: file.replaceAll("\\", "/"), text: readFileSync(`${PROJECT}src/${file}`, "utf8") }));

test("no folders that sit side by side import each other, directly or through others", () => {
  const imports = new Map();
  for (const { file, text } of sources) {
    const from = posix.dirname(file).split("/");
    for (const [, target] of text.matchAll(/(?:from |import\()"(\.[^"]+)"/g)) {
      const to = posix.dirname(posix.join(...from, target)).split("/");
      const depth = from.findIndex((name, index) => name !== to[index]) + 1;
      if (depth === 0 || depth > to.length || from[0] === "." || to[0] === ".") continue;
      const folder = from.slice(0, depth).join("/");
      imports.set(folder, new Set(imports.get(folder)).add(to.slice(0, depth).join("/")));
    }
  }
  const isInCycle = (folder) => {
    const reached = new Set(imports.get(folder));
    for (const next of reached) for (const further of imports.get(next) ?? []) reached.add(further);
    return reached.has(folder);
  };
  expect(imports.get("portal")).toContain("policy");
  expect([...imports.keys()].filter(isInCycle)).toEqual([]);
});

/** Whether the code has that string by itself. One in a comment, or inside a longer text for a model, does not count. */
const hasString = (code, string) => code.replace(/\/\*\*.*|'.*'/g, "").includes(`"${string}"`);

test("the portal and policy know no tool by its name, and nothing asks for the kind of a binding", () => {
  const names = readBuiltinManifest().tools.flatMap(({ name }) => [name, name.replace(/\..*/, ".")]);
  const knowing = sources
    .filter(
      ({ file }) => /^(portal|policy)\/|^apps\/cli\/commands\/call/.test(file) && !file.startsWith("policy/commands/"),
    )
    .flatMap(({ file, text }) => names.filter((name) => hasString(text, name)).map((name) => `${file}: ${name}`));
  expect(knowing).toEqual([]);
  expect(sources.filter(({ text }) => /binding\??\.kind/.test(text)).map(({ file }) => file)).toEqual([
    "sources/sources.ts",
  ]);
});
