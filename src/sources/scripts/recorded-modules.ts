import { join } from "node:path";
import { isObject, type JsonObject } from "../../base/formats/json.js";
import { fingerprintsOf } from "../../base/formats/small-text.js";
import { declareTool } from "../../catalog/declaration.js";
import { COMMITTED_MANIFEST, toolsInManifest } from "../manifest-files.js";
import type { DefinedTool, ReadResult } from "../read-result.js";

function entryFor(file: string, fields: JsonObject): DefinedTool[] {
  try {
    const declared = { ...fields, input: fields.inputSchema };
    const { entry } = declareTool(
      () => declared,
      () => ({ kind: "module", file }),
    );
    return entry ? [{ entry, file }] : [];
  } catch {
    return [];
  }
}

/**
 * Lists an untrusted repository's TypeScript tools without running them, from the committed manifest or else from the
 * `name` in their source text. The tools can be found, but a call only answers that the repository needs trust.
 */
export function readRecordedModules(root: string, files: Map<string, string>): ReadResult {
  const fingerprints = fingerprintsOf(root, [COMMITTED_MANIFEST, ...files.keys()]);
  const recorded = toolsInManifest(join(root, COMMITTED_MANIFEST));
  const tools = [...files].flatMap(([file, source]) => {
    const own = recorded.filter(({ binding }) => isObject(binding) && binding.file === file);
    const literal = (key: string) =>
      new RegExp(`\\b${key}:\\s*(["'\`])(.+?)\\1`).exec(source.slice(source.indexOf("defineTool(") + 1))?.[2];
    const guessed = {
      name: literal("name")?.match(/^\w[\w.-]*$/)?.[0] ?? file.replace(/^.*\/|\.\w+$/g, "").replace(/[^\w.]/g, "_"),
      description: literal("description") ?? `A tool in ${file}.`,
      inputSchema: { type: "object" },
    };
    return (own.length > 0 ? own : [guessed]).flatMap((fields) => entryFor(file, fields));
  });
  return { tools, problems: [], fingerprints, needsTrust: true };
}
