import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { BIN } from "./command.js";

/** Runs `toolcrib console` in `cwd` until the test ends. */
export async function startConsole(cwd, env = {}) {
  const child = spawn(process.execPath, [BIN, "console", "--port", "0", "--no-browser"], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const ended = once(child, "exit");
  const stop = async () => void (child.kill() && (await ended));
  onTestFinished(stop);
  const [link] = await once(createInterface({ input: child.stdout }), "line");
  const [address, key] = link.split("#key=");
  const send = (path, body = undefined) =>
    fetch(`${address}console/${path}`, {
      headers: { authorization: `Bearer ${key}` },
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
  return { link, address, key, stop, send, get: async (path) => (await send(path)).json() };
}
