import { SETTINGS } from "../../base/settings/schema.js";
import type { SettingsTable } from "../../base/settings/setting.js";
import { TOOL_KEYS } from "../../catalog/declaration.js";
import { ENTRY_KEYS } from "../../catalog/discovery/cli-tool.js";
import { EFFECTS } from "../../policy/effects.js";
import { CORE_RULES } from "../../sources/config.js";
import { SOURCES } from "../../sources/sources.js";
import { FAMILY_SETTINGS } from "../../tools/families.js";

const mapValues = <From, To>(object: Record<string, From>, change: (value: From, key: string) => To) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

const TEXT = { type: ["string", "number", "array", "null"] };
const WORDS = { type: ["array", "string", "null"], items: { type: "string" } };
const ENTRY_TYPES: Record<string, object> = { command: { type: "string", minLength: 1 }, read_only: WORDS, env: WORDS };

const TOOL_TYPES: Record<string, object> = {
  effect: { enum: EFFECTS },
  input: { type: "object" },
  run: { type: "array", minItems: 1 },
  example: { type: "object" },
  timeout: { type: "number" },
  needs: {
    type: "object",
    properties: { command: WORDS, env: WORDS, login: { type: "object", required: ["check", "fix"] } },
  },
};

const schemasWith = (sourceKeys: Record<string, string>) => ({
  "agent-tools": {
    title: "agent-tools.yaml",
    type: ["object", "null"],
    additionalProperties: {
      type: "object",
      required: ["command"],
      properties: mapValues(ENTRY_KEYS, (description, key) => ({ description, ...(ENTRY_TYPES[key] ?? TEXT) })),
    },
  },
  tool: {
    title: "A tool in .toolcrib/tools",
    type: "object",
    required: ["description", "run"],
    additionalProperties: false,
    properties: mapValues(TOOL_KEYS, (description, key) => ({ description, ...(TOOL_TYPES[key] ?? TEXT) })),
  },
  "manifest-config": {
    title: "manifest.config.json",
    type: "object",
    properties: {
      version: { const: 1 },
      sources: {
        type: "array",
        items: {
          type: "object",
          required: ["kind"],
          properties: {
            kind: { enum: SOURCES.map(({ kind }) => kind) },
            path: { type: "string" },
            ...mapValues(sourceKeys, (description) => ({ description })),
          },
        },
      },
      core: {
        type: "object",
        additionalProperties: false,
        properties: Object.fromEntries(CORE_RULES.map((rule) => [rule, WORDS])),
      },
    },
  },
  "ai-workspace": {
    title: "ai-workspace.toml",
    type: "object",
    properties: mapValues<SettingsTable, object>({ ...SETTINGS, ...FAMILY_SETTINGS }, (table) => ({
      type: "object",
      properties: mapValues(table, (setting) => ({
        description: setting.description,
        ...setting.jsonSchema,
        default: setting.default,
      })),
    })),
  },
});

export const schemaPath = (name: keyof ReturnType<typeof schemasWith>): string =>
  `.toolcrib/schemas/${name}.schema.json`;

/** The JSON Schemas of toolcrib's config files, by file name. The package ships them, and `init` copies them. */
export async function configSchemas(): Promise<Record<string, string>> {
  // Several kinds of source have keys of the same name, such as `url`.
  const sourceKeys: Record<string, string> = {};
  for (const source of SOURCES)
    for (const [key, text] of Object.entries((await source.keys?.()) ?? {}))
      sourceKeys[key] = `${sourceKeys[key] ?? ""}\n${source.kind}: ${text}`.trim();
  const preface = {
    $schema: "http://json-schema.org/draft-07/schema#",
    $comment: "Written by toolcrib init, for editors.",
  };
  return Object.fromEntries(
    Object.entries(schemasWith(sourceKeys)).map(([name, schema]) => [
      `${name}.schema.json`,
      `${JSON.stringify({ ...preface, ...schema }, null, 2)}\n`,
    ]),
  );
}
