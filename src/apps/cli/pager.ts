import { spawn } from "node:child_process";
import { once } from "node:events";
import { styleText } from "node:util";
import { inShell } from "../../base/process/process.js";
import { which } from "../../base/process/which.js";
import { countNewlines, printable } from "../../base/text.js";

const COLOURS = [
  [/^(│ )?diff --git /, "bold"],
  [/^(│ )?@@ /, "cyan"],
  [/^(│ )?\+/, "green"],
  [/^(│ )?-/, "red"],
] as const;

function coloured(line: string): string {
  const colour = COLOURS.find(([pattern]) => pattern.test(line))?.[1];
  return colour ? styleText(colour, line) : line;
}

/** The user's own pager, or else `less` if the text needs more than a screen. */
function pagerFor(text: string, { rows }: NodeJS.WriteStream): string | undefined {
  const { GIT_PAGER, PAGER, TERM } = process.env;
  const isLong = rows > 0 && countNewlines(text) >= rows - 8 && TERM !== "dumb";
  return GIT_PAGER ?? PAGER ?? (isLong && which("less", { cwd: "." }) ? "less" : undefined);
}

/** Shows a diff. At a terminal, it is in colour and goes through a pager, and its control characters are spelt out. */
export async function showDiff(diff: string, stream: NodeJS.WriteStream = process.stdout): Promise<void> {
  if (!stream.isTTY) return void stream.write(diff);
  const plain = printable(diff.replaceAll("\r\n", "␍\n"));
  const text = stream.hasColors() ? plain.split("\n").map(coloured).join("\n") : plain;
  const pager = pagerFor(text, stream);
  if (!pager) return void stream.write(text);
  const [program = "", ...args] = inShell(pager, ".");
  // less goes on after Ctrl-C, so ending here would leave it and the shell to share the terminal.
  const ignore = () => {};
  process.on("SIGINT", ignore);
  const child = spawn(program, args, { stdio: ["pipe", stream, "inherit"], env: { LESS: "FRX", ...process.env } });
  // The pipe breaks if the person leaves the pager early.
  child.stdin.on("error", () => {}).end(text);
  const [code] = await once(child, "exit").finally(() => process.off("SIGINT", ignore));
  // Nobody may decide without having been shown the diff. A code from 128 up is that of a signal, as when they quit early.
  if (code > 0 && code < 128) stream.write(text);
}
