import { Cell } from "./cell.js";
import { readSaved, save } from "./storage.js";

const THEMES = ["system", "light", "dark"] as const;

export const theme = new Cell(THEMES.find((name) => name === readSaved("theme")) ?? "system");

export function applyTheme(): void {
  document.documentElement.style.colorScheme = theme.value === "system" ? "light dark" : theme.value;
}

export function nextTheme(): void {
  theme.set(THEMES[THEMES.indexOf(theme.value) + 1] ?? "system");
  save("theme", theme.value);
  applyTheme();
}
