import type { Envelope } from "../../base/envelope.js";
import { printable } from "../../base/text.js";

export const EXIT = { ok: 0, error: 1, usage: 2, approval: 3 } as const;

/** Writes text with a final line break. Control characters are escaped for a terminal, but not for a pipe. */
export function print(text: string, stream: NodeJS.WriteStream = process.stdout): void {
  if (text === "") return;
  const shown = stream.isTTY ? printable(text.replaceAll("\r\n", "\n")) : text;
  stream.write(shown.endsWith("\n") ? shown : `${shown}\n`);
}

export const warn = (text: string): void => print(text, process.stderr);

export const printJson = (value: unknown): void => print(JSON.stringify(value, null, 2));

export function printError({ code, message, next }: { code: string; message: string; next: string }): void {
  warn(`${code}: ${message}\n${next}`);
}

export function exitCodeFor({ status }: Envelope): number {
  return { ok: EXIT.ok, running: EXIT.ok, error: EXIT.error, approval_required: EXIT.approval }[status];
}

/** Formats rows as aligned columns. Every row must have the same number of cells. */
export function table(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_cell, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const align = (row: string[]) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  return rows.map((row) => align(row).trimEnd()).join("\n");
}

/** Prints a table under its header, or the sentence `ifEmpty` if there are no rows. */
export function printTable(header: string[], rows: string[][], ifEmpty: string): void {
  print(rows.length > 0 ? table([header, ...rows]) : ifEmpty);
}

/**
 * Prints the progress messages that explain a delay, such as "Queued …". Other progress is a command's own output,
 * which is printed with the result instead.
 */
export function showWaiting(progress: string): void {
  if (/^(Queued|Joined) /.test(progress) || (process.stderr.isTTY && /^(Running|Waiting) /.test(progress)))
    warn(progress);
}

/** Local time as "2026-01-05 10:00:00". The Swedish locale gives this sortable format. */
export const localTime = (iso: string): string => new Date(iso).toLocaleString("sv");
