import { createInterface } from "node:readline";
import { messageOf } from "../../base/errors.js";
import { isObject, type JsonObject, tryParseJson } from "../../base/formats/json.js";
import type { Repository } from "../../base/git/repository.js";
import { packageVersion } from "../../base/package.js";
import { loadSpawn } from "../../base/process/spawn.js";
import { clip } from "../../base/text.js";
import { type Finding, fault, forPeople, ok, REINSTALL, warning } from "./finding.js";

const TIMEOUT_MS = 20_000;

/** Together, these calls exercise the store, ripgrep and git. */
const PROBES = [
  { tool: "trace.list", input: { limit: 1 } },
  { tool: "fs.list", input: { depth: 1 } },
  { tool: "git.log", input: { limit: 1 } },
];

/** Starts the portal over stdio as a host would, then tries the MCP handshake, get_steering and a few calls. */
export async function checkPortal(
  [program = "", ...args]: string[],
  { root: cwd, git }: Repository,
): Promise<Finding[]> {
  const spawn = await loadSpawn();
  const child = spawn(program, [...args, "serve"], {
    cwd,
    timeout: TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  let stderr = "";
  child.stderr.on("data", (chunk: Buffer) => {
    stderr = clip(stderr + chunk.toString(), 400);
  });
  child.on("error", (error) => {
    stderr = error.message;
  });
  child.stdin.on("error", () => {});
  const closed = new Promise((resolve) => child.once("close", resolve));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (message: object) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);

  async function request(method: string, params: object): Promise<JsonObject> {
    send({ id: method, method, params });
    const line: string | undefined = (await lines.next()).value;
    const reply = tryParseJson(line ?? "");
    if (isObject(reply) && isObject(reply.result)) return reply.result;
    if (line === undefined) await closed;
    throw new Error(`It did not answer ${method}: ${clip(line ?? stderr.trim(), 400) || "no output"}`);
  }

  async function callTool(name: string, input: object): Promise<Finding[]> {
    const { content } = await request("tools/call", { name, arguments: input });
    const envelope = tryParseJson(String(Array.isArray(content) && content[0]?.text).split("\n")[0] ?? "");
    const error = isObject(envelope) ? envelope.error : undefined;
    return isObject(error) ? [fault("portal", String(error.message), forPeople(String(error.next)))] : [];
  }

  try {
    const { serverInfo } = await request("initialize", {
      protocolVersion: "2025-11-25",
      capabilities: {},
      clientInfo: { name: "doctor", version: packageVersion() },
    });
    send({ method: "notifications/initialized" });
    const findings = await callTool("get_steering", {});
    for (const probe of PROBES.filter(({ tool }) => git || !tool.startsWith("git.")))
      findings.push(...(await callTool("call", probe)));
    const version = isObject(serverInfo) ? serverInfo.version : undefined;
    if (version !== packageVersion())
      findings.push(warning("portal", `Hosts start version ${version}, and this is ${packageVersion()}.`, REINSTALL));
    const distinct = [...new Map(findings.map((finding) => [finding.message, finding])).values()];
    return distinct.length > 0 ? distinct : [ok("portal", "It starts, steers and answers calls.")];
  } catch (error) {
    return [fault("portal", messageOf(error), REINSTALL)];
  } finally {
    child.stdin.end();
    await closed;
  }
}
