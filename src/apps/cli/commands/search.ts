import type { InputOf } from "../../../tools/types.js";
import { print, printJson } from "../output.js";
import { callTool } from "../session.js";

export type SearchFlags = Omit<InputOf<"tools.search">, "query"> & { json?: boolean };

export async function search(cwd: string, words: string[], { json, ...filters }: SearchFlags): Promise<void> {
  const found = await callTool(cwd, "tools.search", { query: words.join(" "), ...filters });
  const describe = ({ signature, effect, description, unavailable }: (typeof found.tools)[number]) =>
    `${signature}\n    ${description} (${effect})${unavailable ? `\n    Unavailable: ${unavailable}` : ""}`;
  if (json) printJson(found);
  else if (found.categories) print(`No tool fits. The categories: ${found.categories.join(", ")}.`);
  else print(found.tools.map(describe).join("\n"));
}
