import { sha256 } from "../../../../base/hash.js";

/** GitHub's editor saves with CRLF, which is no edit. */
const fingerprintOf = (text: string) => sha256(text.replace(/\r/g, "").trim()).slice(0, 12);

/** A part of a description that toolcrib wrote, with the hash that tells whether someone has edited it since. */
function markedSection(name: string, given: string): string {
  const text = given.replace(/<!--(?= \/?toolcrib:)/g, "&lt;!--").trim();
  return `<!-- toolcrib:${name} ${fingerprintOf(text)} -->\n${text}\n<!-- /toolcrib:${name} -->`;
}

export interface Sections {
  /** The agent's own words. */
  summary?: string | undefined;
  report: string;
}

const HEADING = /^#{1,6}[ \t]+\S.*$/gm;
const SUMMARY_HEADING = /^#{1,6}[ \t].*\b(summary|description|what|why|changes|overview)\b.*(\n\s*<!--[\s\S]*?-->)*/im;

/** A summary that has the template's headings is the template, filled in. Any other goes under the heading for it. */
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

/** Rewrites the marked parts that nobody has edited, or deleted from the `earlier` descriptions. `kept` names the others. */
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

/** Whether a description is still only the template and unedited parts, so that it can be laid out anew. */
export function isUntouched(current: string, template: string): boolean {
  const rest = current.replace(
    /<!-- toolcrib:(\w+) (\w+) -->([\s\S]*?)<!-- \/toolcrib:\1 -->/g,
    (whole, _name, fingerprint, text) => (fingerprint === fingerprintOf(text) ? "" : whole),
  );
  const withoutSpaces = (text: string) => text.replace(/\s+/g, "");
  return current.includes("<!-- toolcrib:report ") && withoutSpaces(rest) === withoutSpaces(template);
}
