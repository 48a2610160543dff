import { attribute, type Element, replace, setAttribute, setText, textOf } from "./markup.js";
import { dataUrl, type SourceFiles } from "./source-files.js";

/** Matches the path or URL in `from "./a.js"`, `import "./a.js"` and `import("./a.js")`, but not a package name. */
const IMPORT = /(\b(?:from\s*|import\s*(?:\(\s*)?))(["'])((?:\.{0,2}|https?:)\/[^"'\n]+)\2/g;
const JAVASCRIPT = "text/javascript;charset=utf-8";

/**
 * A page's import map, from module name to data URL. With a map, each module runs once, and imports may form a cycle.
 */
export type Modules = Map<string, string>;

function addModule(path: string, sources: SourceFiles, modules: Modules): string {
  const name = `design/${encodeURIComponent(path)}`;
  if (modules.has(name)) return name;
  modules.set(name, "");
  // The appended comment makes the data URL unique. Otherwise two files with the same text would be one module.
  modules.set(name, dataUrl(JAVASCRIPT, `${withImports(sources.text(path), path, sources, modules)}\n// ${name}`));
  return name;
}

function withImports(code: string, from: string, sources: SourceFiles, modules: Modules): string {
  return code.replace(IMPORT, (statement, keyword: string, _quote, reference: string) => {
    const path = sources.find(reference, from);
    return path ? `${keyword}"${addModule(path, sources, modules)}"` : statement;
  });
}

export function inlineScript(script: Element, from: string, sources: SourceFiles, modules: Modules): void {
  const reference = attribute(script, "src");
  const isModule = attribute(script, "type") === "module";
  if (reference === undefined) {
    if (isModule) setText(script, withImports(textOf(script), from, sources, modules));
    return;
  }
  if (reference.startsWith("data:")) return;
  const path = sources.find(reference, from);
  if (!path) {
    replace(script);
    return;
  }
  for (const name of ["src", "integrity", "crossorigin"]) setAttribute(script, name, undefined);
  const code = isModule ? `import "${addModule(path, sources, modules)}";` : sources.text(path);
  // Use a data URL if the script has `defer`, which needs a `src`, or contains a script tag, which could end it early.
  const needsAddress = (!isModule && attribute(script, "defer") !== undefined) || /<\/?script/i.test(code);
  if (needsAddress) setAttribute(script, "src", dataUrl(JAVASCRIPT, code));
  setText(script, needsAddress ? "" : code);
}
