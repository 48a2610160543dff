import { sha256 } from "../../../../base/hash.js";

/** Hashes a section's text. Line endings are ignored, because GitHub's editor changes them to CRLF on saving. */
const fingerprintOf = (text: string) => sha256(text.replace(/\r/g, "").trim()).slice(0, 12);

/** Wraps a section of a description in HTML comments, with a fingerprint that shows whether someone edits it later. */
function markedSection(name: string, given: string): string {
  const text = given.replace(/<!--(?= \/?toolcrib:)/g, "&lt;!--").trim();
  return `<!-- toolcrib:${name} ${fingerprintOf(text)} -->\n${text}\n<!-- /toolcrib:${name} -->`;
}

export interface Sections {
  /** The description that the agent wrote. */
  summary?: string | undefined;
  report: string;
}

const HEADING = /^#{1,6}[ \t]+\S.*$/gm;
const SUMMARY_HEADING = /^#{1,6}[ \t].*\b(summary|description|what|why|changes|overview)\b.*(\n\s*<!--[\s\S]*?-->)*/im;

/**
 * Lays out a new description. A summary that contains all of the template's headings replaces the template. Any other
 * summary goes under the template's heading for it, such as "Summary", or else at the top.
 */
export function newBody(template: string, { summary, report }: Sections): string {
  const headings = template.match(HEADING) ?? [];
  const isFilledIn =
    headings.length > 0 && headings.every((heading) => summary?.includes(heading.replace(/^#+\s+/, "").trim()));
  const found = SUMMARY_HEADING.exec(template);
  const at = found ? found.index + found[0].length : 0;
  const [before, after] = isFilledIn ? ["", ""] : [template.slice(0, at), template.slice(at)];
  return [before, summary ? markedSection("summary", summary) : "", after, markedSection("report", report)]
    .map((part) => part.trim())
    .filter(Boolean)
    .join("\n\n");
}

/**
 * Updates the marked sections of a description. A section that someone edited is left alone, and so is one that someone
 * deleted (`earlier` has it, but `current` does not). `kept` names those sections.
 */
export function revisedBody(current: string, sections: Sections, earlier: string): { body: string; kept: string[] } {
  let body = current;
  const kept: string[] = [];
  for (const name of ["summary", "report"] as const) {
    const text = sections[name];
    if (!text) continue;
    const found = new RegExp(`<!-- toolcrib:${name} (\\w+) -->([\\s\\S]*?)<!-- /toolcrib:${name} -->`).exec(body);
    if (found && found[1] === fingerprintOf(found[2] ?? ""))
      body = body.slice(0, found.index) + markedSection(name, text) + body.slice(found.index + found[0].length);
    else if (found || earlier.includes(`<!-- toolcrib:${name} `)) kept.push(name);
    else if (!body) body = markedSection(name, text);
    else
      body = name === "summary" ? `${markedSection(name, text)}\n\n${body}` : `${body}\n\n${markedSection(name, text)}`;
  }
  return { body, kept };
}

/** Whether a description holds only the template and unedited sections, so that it is safe to lay out again. */
export function isUntouched(current: string, template: string): boolean {
  const rest = current.replace(
    /<!-- toolcrib:(\w+) (\w+) -->([\s\S]*?)<!-- \/toolcrib:\1 -->/g,
    (whole, _name, fingerprint, text) => (fingerprint === fingerprintOf(text) ? "" : whole),
  );
  const withoutSpaces = (text: string) => text.replace(/\s+/g, "");
  return current.includes("<!-- toolcrib:report ") && withoutSpaces(rest) === withoutSpaces(template);
}
