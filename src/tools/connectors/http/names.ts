import { ToolError } from "../../../base/errors.js";
import { didYouMean } from "../../../base/nearest.js";
import { clip } from "../../../base/text.js";

const normalized = (text: string) => text.trim().toLowerCase();

/**
 * Picks the one item that is named `given`, ignoring case, or the only item if no name is given. Otherwise throws an
 * error that lists the choices. `namesOf` returns an item's names, with the usual one first.
 */
export function pick<Item>(
  what: string,
  given: string | undefined,
  all: Item[],
  namesOf: (item: Item) => string[],
): Item {
  const found =
    given === undefined
      ? all
      : all.filter((item) => namesOf(item).some((name) => normalized(name) === normalized(given)));
  const [only, another] = found;
  if (only !== undefined && another === undefined) return only;
  if (another !== undefined) {
    const choices = clip(found.map((item) => namesOf(item).join(" / ")).join(", "), 1000);
    const message =
      given === undefined ? `There is more than one ${what}.` : `More than one ${what} is "${clip(given, 100)}".`;
    throw new ToolError("VALIDATION_ERROR", message, { next: `Name one of: ${choices}.` });
  }
  const names = all.map((item) => namesOf(item)[0] ?? "");
  const which = given ? ` "${clip(given, 100)}".${didYouMean(given, names)}` : ".";
  const next =
    names.length > 0 ? `Use one of: ${clip(names.join(", "), 1000)}.` : "Check the name, and what the token may see.";
  throw new ToolError("NOT_FOUND", `There is no ${what}${which}`, { next });
}
