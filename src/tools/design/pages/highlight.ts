import { escapeHtml } from "./markup.js";

const MAX_HIGHLIGHT_LENGTH = 50_000;

interface Highlighter {
  getLanguage(name: string): unknown;
  highlight(code: string, options: { language: string; ignoreIllegals: boolean }): { value: string };
}

/** Loads the function that turns a fenced code block into HTML. That function returns "" to leave a block plain. */
export async function loadHighlight(): Promise<(code: string, language: string) => string> {
  // The cast hides the package's own types, which would declare the DOM's globals for all of toolcrib.
  const { default: highlighter }: { default: Highlighter } = await import("highlight.js/lib/common" as string);
  return (code, language) => {
    if (language.toLowerCase() === "mermaid") return `<pre class="diagram-source">${escapeHtml(code)}</pre>`;
    if (code.length > MAX_HIGHLIGHT_LENGTH || !highlighter.getLanguage(language)) return "";
    return highlighter.highlight(code, { language, ignoreIllegals: true }).value;
  };
}
