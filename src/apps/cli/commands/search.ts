import { EXIT, print, printJson } from "../output.js";
import { ask } from "../session.js";

export interface SearchFlags {
  limit?: number;
  category?: string;
  readOnly?: boolean;
  json?: boolean;
}

export async function search(cwd: string, words: string[], { json, ...filters }: SearchFlags): Promise<number> {
  const found = await ask(cwd, "tools.search", { query: words.join(" "), ...filters });
  if (json) printJson(found);
  else if (found.categories) print(`No tool fits. The categories: ${found.categories.join(", ")}.`);
  else
    print(
      found.tools
        .map(
          ({ signature, effect, description, unavailable }) =>
            `${signature}\n    ${description} (${effect})${unavailable ? `\n    Unavailable: ${unavailable}` : ""}`,
        )
        .join("\n"),
    );
  return EXIT.ok;
}
