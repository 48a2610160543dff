import { readdirSync, readFileSync } from "node:fs";
import { Command } from "commander";
import { vi } from "vitest";
import * as library from "../../dist/library/index.js";
import { run } from "../../src/apps/cli/program.js";
import { createApp } from "../../src/apps/http/app.js";
import { teamService } from "../../src/apps/http/team-service.js";
import { HOSTS } from "../../src/hosts/hosts.js";
import { openPortal } from "../../src/portal/portal.js";
import { CALL, GET_STEERING } from "../../src/portal/surface.js";
import { PROJECT } from "./command.js";
import { makeFolder } from "./repository.js";

// The public surface is a list of facts, one per line. A fact of the form "OWNER requires PART" is something that users
// must supply. Every other fact is something that users can rely on.

const read = (path) => readFileSync(PROJECT + path, "utf8");
const all = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);

/** Lists the facts about what a JSON Schema accepts, including nested fields. `at` is the prefix of each fact. */
function schemaFacts(at, schema) {
  if (typeof schema !== "object") return [];
  const choices = schema.anyOf ?? schema.oneOf ?? [];
  const values = schema.enum ?? ("const" in schema ? [schema.const] : []);
  // "number" implies "integer", so that widening an integer field to a number only adds a fact.
  const types = [schema.type ?? []].flat().flatMap((type) => (type === "number" ? [type, "integer"] : type));
  const required = (schema.required ?? []).filter((name) => schema.properties?.[name]?.default === undefined);
  /** The constant that identifies one branch of a union, such as the value of its `kind`. */
  const tagOf = (choice) => Object.values(choice.properties ?? {}).find((field) => field.const)?.const;
  return [
    at,
    ...(values.length > 0 ? values.map((value) => JSON.stringify(value)) : types).map((kind) => `${at} takes ${kind}`),
    ...required.map((name) => `${at} requires ${name}`),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, field]) => schemaFacts(`${at}.${name}`, field)),
    ...schemaFacts(`${at}[]`, schema.items),
    ...schemaFacts(`${at}.*`, schema.additionalProperties),
    ...choices.flatMap((choice) => schemaFacts(tagOf(choice) ? `${at}(${tagOf(choice)})` : at, choice)),
  ];
}

async function libraryFacts(folder) {
  const types = read("dist/types/index.d.ts");
  const listed = all(types, /^export (?:type )?\{(.*?)\}/gm).flatMap((names) => all(names, /(\w+)\s*(?:,|$)/g));
  const workspace = await library.openWorkspace({ cwd: folder });
  await workspace.close();
  return [
    ...Object.keys(library).map((name) => `export ${name}`),
    ...[...listed, ...all(types, /^export (?:type|interface) (\w+)/gm)].map((name) => `type ${name}`),
    ...Object.keys(workspace).map((name) => `workspace ${name}`),
    ...all(/const ERROR_CODES:[^;]*/.exec(read("dist/types/base/errors.d.ts"))[0], /"(\w+)"/g).map(
      (code) => `error ${code}`,
    ),
  ];
}

function commandFacts(at, command) {
  return [
    at,
    ...command.registeredArguments.flatMap(({ required, variadic }, index) => [
      `${at} argument ${index + 1}`,
      ...(variadic ? [`${at} argument ${index + 1} repeats`] : []),
      ...(required ? [`${at} requires argument ${index + 1}`] : []),
    ]),
    ...command.options.flatMap(({ short, long, required, mandatory }) =>
      [short, long]
        .filter(Boolean)
        .flatMap((flag) => [
          `${at} ${flag}${required ? " VALUE" : ""}`,
          ...(mandatory ? [`${at} requires ${flag}`] : []),
        ]),
    ),
    ...command.commands.flatMap((inner) => commandFacts(`${at} ${inner.name()}`, inner)),
  ];
}

async function commandLineFacts() {
  const parse = vi.spyOn(Command.prototype, "parseAsync").mockResolvedValue(undefined);
  await run([]);
  const [program] = parse.mock.contexts;
  parse.mockRestore();
  return commandFacts("command toolcrib", program);
}

async function routeFacts(folder) {
  const portal = openPortal(folder);
  const closing = new AbortController();
  const address = { host: "127.0.0.1", port: 1 };
  const { routes } = createApp({
    ...teamService(portal, closing.signal, address, []),
    portal,
    address,
    closing: closing.signal,
  });
  closing.abort();
  await portal.close();
  return routes.filter(({ path }) => !path.endsWith("*")).map(({ method, path }) => `route ${method} ${path}`);
}

export async function currentSurface() {
  const { root } = makeFolder();
  const facts = [
    ...(await libraryFacts(root)),
    ...JSON.parse(read("dist/builtin.manifest.json")).tools.flatMap(({ name, inputSchema }) =>
      schemaFacts(`tool ${name} input`, inputSchema),
    ),
    ...[GET_STEERING, CALL].flatMap(({ name, inputSchema }) => schemaFacts(`mcp ${name} input`, inputSchema)),
    ...(await commandLineFacts()),
    ...HOSTS.map(({ id }) => `host ${id}`),
    ...(await routeFacts(root)),
    ...readdirSync(`${PROJECT}dist/schemas`).flatMap((file) =>
      schemaFacts(`config ${file.split(".")[0]}`, JSON.parse(read(`dist/schemas/${file}`))),
    ),
  ];
  return [...new Set(facts)].sort();
}

/** The changes that would break users of `released`: a removed fact, or a new requirement on something that existed. */
export function breakingChanges(released, current) {
  const before = new Set(released);
  const now = new Set(current);
  const ownerOf = (fact) => /^(.*) requires /.exec(fact)?.[1];
  // A value that took no object before demands nothing of its old forms.
  const isNewForm = (owner) => now.has(`${owner} takes object`) && !before.has(`${owner} takes object`);
  return [
    ...released.filter((fact) => !ownerOf(fact) && !now.has(fact)).map((fact) => `removed: ${fact}`),
    ...current
      .filter((fact) => before.has(ownerOf(fact)) && !before.has(fact) && !isNewForm(ownerOf(fact)))
      .map((fact) => `new: ${fact}`),
  ];
}
