import { byteLength, clip } from "../../base/text.js";
import type { DiscoveredTool } from "./cli-tool.js";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
/** Characters that XML cannot represent, even as character references. */
const FORBIDDEN = /[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
/** A text clipped to fewer bytes than this says nothing, so it is dropped instead. */
const MIN_USEFUL_BYTES = 20;

const escapeXml = (text: string, special = /[&<>]/g) =>
  text.replace(special, (found) => ENTITIES[found] ?? found).replace(FORBIDDEN, "\ufffd");

function textBlock(tag: string, value: string): string[] {
  if (value === "") return [];
  if (value.trim() === "") return [""];
  return [
    `    <${tag}>`,
    ...escapeXml(value.trim())
      .split("\n")
      .map((line) => `      ${line}`),
    `    </${tag}>`,
  ];
}

function element({ id, name, description, whenToUse, instructions, available }: DiscoveredTool): string[] {
  return [
    `  <tool id="${escapeXml(id, /[&<>"]/g)}"${available ? "" : ' available="false"'}>`,
    `    <name>${escapeXml(name)}</name>`,
    `    <description>${escapeXml(description)}</description>`,
    ...(available ? [...textBlock("when-to-use", whenToUse), ...textBlock("instructions", instructions)] : []),
    "  </tool>",
  ];
}

const wrap = (tools: DiscoveredTool[]) =>
  ["<available-tools>", ...tools.flatMap(element), "</available-tools>"].join("\n");

/** The `<available-tools>` block, or "" if there are no tools. */
export function renderBlock(tools: DiscoveredTool[]): string {
  return tools.length > 0 ? wrap(tools) : "";
}

/**
 * The ways to shorten the block, least harmful first. `size` is the number of bytes to keep of each text or, in the
 * last stage, the number of tools to keep.
 */
const STAGES: ((tools: DiscoveredTool[], size: number) => DiscoveredTool[])[] = [
  (tools, size) => tools.map((tool) => ({ ...tool, instructions: shorten(tool.instructions, size) })),
  (tools, size) =>
    tools.map((tool) => ({
      ...tool,
      description: shorten(tool.description, size),
      whenToUse: shorten(tool.whenToUse, size),
    })),
  (tools, size) => {
    const kept = new Set(tools.toSorted((a, b) => Number(b.available) - Number(a.available)).slice(0, size));
    return tools.filter((tool) => kept.has(tool)).map((tool) => ({ ...tool, name: clip(tool.name, 80) }));
  },
];

const shorten = (text: string, size: number) => (size < MIN_USEFUL_BYTES ? "" : clip(text, size));

/** Renders the block in at most `maxBytes`. If it had to be shortened, a final line says how to get the rest. */
export function fitBlock(tools: DiscoveredTool[], maxBytes: number): string {
  const whole = renderBlock(tools);
  if (byteLength(whole) <= maxBytes) return whole;
  const withNote = (shown: DiscoveredTool[]) => {
    const omitted = shown.length < tools.length ? `, and ${tools.length - shown.length} tools are left out` : "";
    return `${wrap(shown)}\nThis list was shortened to fit${omitted}. Run \`toolcrib discover\` for the whole.`;
  };
  let remaining = tools;
  for (const stage of STAGES) {
    const fits = (size: number) => byteLength(withNote(stage(remaining, size))) <= maxBytes;
    if (fits(0)) {
      // Binary search for the largest size that still fits.
      let low = 0;
      let high = maxBytes;
      while (low < high) {
        const middle = Math.ceil((low + high) / 2);
        if (fits(middle)) low = middle;
        else high = middle - 1;
      }
      return withNote(stage(remaining, low));
    }
    remaining = stage(remaining, 0);
  }
  return withNote([]);
}
