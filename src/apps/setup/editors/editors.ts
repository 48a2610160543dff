import type { Content } from "../../../hosts/host.js";
import { withEolOf } from "./appended.js";
import { jsonHook, jsonServer, tomlServer } from "./config-editors.js";
import type { Editor } from "./editor.js";
import { readBlock, writeBlock } from "./marked-block.js";
import { UneditableFile } from "./uneditable-file.js";

const MARKERS = { begin: "<!-- toolcrib:begin -->", end: "<!-- toolcrib:end -->" };

const INSTRUCTIONS = [
  "Before you work in this repository, call the `get_steering` tool of the toolcrib MCP server, if you have it.",
  "What it returns is this repository's own instructions, and I want you to follow them.",
];

/**
 * OpenCode reads CLAUDE.md only if there is no AGENTS.md, so an AGENTS.md that `init` creates must point to CLAUDE.md.
 */
const SEE_CLAUDE_MD = "Read CLAUDE.md too: the rest of the instructions are there.";

function instructions(file: string, frontMatter: string | undefined, hasClaudeMd: boolean): Editor {
  // A host loads toolcrib's own rules file only if it has front matter. A shared file such as AGENTS.md gets none.
  const opening = frontMatter && file.includes("toolcrib") ? `---\n${frontMatter}\n---\n` : "";
  return {
    has: (text) => readBlock(text, MARKERS) !== undefined,
    add(text) {
      const hidesClaudeMd =
        file === "AGENTS.md" && hasClaudeMd && (text === "" || readBlock(text, MARKERS)?.includes(SEE_CLAUDE_MD));
      return writeBlock(text || opening, MARKERS, hidesClaudeMd ? [...INSTRUCTIONS, SEE_CLAUDE_MD] : INSTRUCTIONS);
    },
    remove(text) {
      const rest = writeBlock(text, MARKERS, []);
      return rest === opening ? "" : rest;
    },
  };
}

/**
 * Edits a file that toolcrib generates in full. Such a file mentions "toolcrib init" near its start, and a file that
 * does not is never overwritten.
 */
function wholeFile(wanted: string): Editor {
  const has = (text: string) => text.slice(0, 300).includes("toolcrib init");
  return {
    has,
    add(text) {
      if (text !== "" && !has(text)) throw new UneditableFile("toolcrib did not write it");
      // Ignore white space, quotes, commas and semicolons, because a formatter may have changed them.
      const words = (source: string) => source.replace(/[\s,;'"]/g, "");
      return words(text) === words(wanted) ? text : withEolOf(text, wanted);
    },
    remove: (text) => (has(text) ? "" : text),
  };
}

export function editorFor(content: Content, file: string, { hasClaudeMd }: { hasClaudeMd: boolean }): Editor {
  switch (content.kind) {
    case "server":
      return file.endsWith(".toml") ? tomlServer(content) : jsonServer(content);
    case "hook":
      return jsonHook(content);
    case "instructions":
      return instructions(file, content.frontMatter, hasClaudeMd);
    case "whole":
      return wholeFile(content.text);
  }
}
