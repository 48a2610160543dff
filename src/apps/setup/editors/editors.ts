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

/** OpenCode reads CLAUDE.md only while there is no AGENTS.md, so one that `init` makes must point back. */
const SEE_CLAUDE_MD = "Read CLAUDE.md too: the rest of the instructions are there.";

function instructions(file: string, frontMatter: string | undefined, hasClaudeMd: boolean): Editor {
  // A rules file that is all ours needs front matter to be loaded; a shared instruction file has none.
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

/** A file that is ours alone. It says so in its first lines, and one that does not is someone else's. */
function wholeFile(wanted: string): Editor {
  const has = (text: string) => text.slice(0, 300).includes("toolcrib init");
  return {
    has,
    add(text) {
      if (text !== "" && !has(text)) throw new UneditableFile("toolcrib did not write it");
      // A formatter may have been over it.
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
