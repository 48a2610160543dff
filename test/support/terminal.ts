import { spawn } from "node:child_process";
import { once } from "node:events";
import { showCommand } from "../../src/base/process/process.js";
import { BIN } from "./command.js";

/** Runs toolcrib at a real terminal. Each answer is `[prompt, text]`, and is typed once its prompt has appeared. */
export async function atTerminal(cwd, args, { answers = [], env = {}, command = [process.execPath, BIN] } = {}) {
  const argv = [...command, ...args];
  const flags =
    process.platform === "darwin" ? ["-q", "/dev/null", ...argv] : ["-qec", `exec ${showCommand(argv)}`, "/dev/null"];
  const child = spawn("script", flags, { cwd, env: { ...process.env, ...env } });
  const waiting = [...answers];
  let output = "";
  let seen = 0;
  child.stdout.on("data", (chunk) => {
    output += chunk;
    if (waiting.length === 0 || !output.slice(seen).includes(waiting[0][0])) return;
    seen = output.length;
    child.stdin.write(`${waiting.shift()[1]}\n`);
  });
  const [code] = await once(child, "close");
  return { code, output: output.replaceAll("\r\n", "\n") };
}
