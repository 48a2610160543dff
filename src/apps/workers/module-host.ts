// The child process that loads and runs a repository's TypeScript tools, so that a tool cannot crash the portal.

import { existsSync, readFileSync, statSync, writeSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createJiti } from "jiti";
import { errnoOf, messageOf, ToolError } from "../../base/errors.js";
import { isObject, type JsonObject } from "../../base/formats/json.js";
import * as toolcrib from "../../index.js";
import type { ModuleJob, ModuleMessage } from "../../sources/scripts/module-process.js";
import { describeZodIssues, type Tool } from "../../tools/define.js";
import { inputSchemaOf } from "../../tools/to-entry.js";
import type { ToolContext } from "../../tools/tool-context.js";

type OwnTool = Tool<string, toolcrib.z.ZodType, unknown, ToolContext>;

const CHANNEL_FD = 3;
const { exit } = process;

function send(message: ModuleMessage): void {
  const line = Buffer.from(`${JSON.stringify(message)}\n`);
  for (let sent = 0; sent < line.length; ) {
    try {
      sent += writeSync(CHANNEL_FD, line, sent);
    } catch (error) {
      if (errnoOf(error) !== "EAGAIN") throw error;
    }
  }
}

// The portal wrote this JSON, so the cast is safe.
const job = (await json(process.stdin)) as ModuleJob;
const tsconfig = join(job.definedIn, "tsconfig.json");
const jiti = createJiti(import.meta.filename, {
  fsCache: job.cacheFolder,
  virtualModules: { toolcrib },
  interopDefault: false,
  tsconfigPaths: existsSync(tsconfig) && tsconfig,
});

async function load(file: string): Promise<OwnTool[]> {
  const tools: OwnTool[] = [(await jiti.import<{ default: OwnTool | OwnTool[] }>(file)).default].flat();
  if (!tools.every((tool) => isObject(tool) && typeof tool.run === "function"))
    throw new Error("its default export is not defineTool({…}) with a run function");
  return tools.map((tool) => ({ ...tool, input: tool.input ?? toolcrib.z.strictObject({}) }));
}

/** The first file and line of the repository's own code in an error's stack, or in a syntax error's message. */
function locationOf(error: unknown): { file?: string; line?: number } {
  const places = `${messageOf(error)}\n${error instanceof Error ? error.stack : ""}`.matchAll(
    /(?:file:\/\/|\(|at (?:async )?|^ ?)((?:[A-Z]:)?[\\/][^\n]*?\.[cm]?[jt]sx?):(\d+)/gm,
  );
  const [, file, line] =
    [...places].find(([, path = ""]) => !path.includes("node_modules") && !path.startsWith(import.meta.dirname)) ?? [];
  return file ? { file, line: Number(line) } : {};
}

/** The repository's files that `file` imports, directly or not. For a missing import, lists the paths it could have. */
function importsOf(file: string): string[] {
  const found = new Set([file]);
  for (const path of found) {
    const source = statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : "";
    for (const [, name = ""] of source.matchAll(/\b(?:from|import|require)\s*\(?\s*["']([^"'\n]+)["']/g)) {
      if (isBuiltin(name)) continue;
      const url = jiti.esmResolve(name, { parentURL: pathToFileURL(path).href, try: true });
      const missing = name.startsWith(".")
        ? ["", ".ts", ".js"].map((ending) => resolve(dirname(path), name.replace(/\.js$/, "") + ending))
        : [];
      const targets = url?.startsWith("file:") ? [fileURLToPath(url)] : missing;
      for (const target of targets)
        if (
          target.startsWith(job.definedIn) &&
          !target.includes("node_modules") &&
          !target.startsWith(import.meta.dirname)
        )
          found.add(target);
    }
  }
  return [...found];
}

async function describe(file: string): Promise<ModuleMessage> {
  // Loading an earlier file may have changed the working directory.
  process.chdir(job.definedIn);
  try {
    const tools = (await load(file)).map(({ run: _run, preview, input, ...fields }): JsonObject => {
      if (!("_zod" in input)) throw new Error("its input is not a schema made with z from toolcrib");
      return { ...fields, input: inputSchemaOf(input), preview: preview !== undefined };
    });
    return { type: "described", tools, imported: importsOf(file) };
  } catch (error) {
    const location = locationOf(error);
    return {
      type: "broken",
      message: messageOf(error).split("\n")[0]?.trim() ?? "",
      ...location,
      imported: importsOf(file),
    };
  }
}

async function perform({
  action,
  file,
  name,
  input: given,
  root,
}: Extract<ModuleJob, { name: string }>): Promise<ModuleMessage> {
  const stopped = new AbortController();
  process.once("SIGTERM", () => stopped.abort());
  const tool = (await load(file)).find((candidate) => candidate.name === name);
  if (!tool) throw new Error(`the file no longer defines ${name}`);
  const { data: input, error } = await tool.input.safeParseAsync(given);
  if (error) return { type: "invalid", faults: describeZodIssues(error) };
  const context: ToolContext = {
    root,
    signal: stopped.signal,
    progress: (text) => send({ type: "progress", text: String(text) }),
    log: (text) => send({ type: "log", text: String(text) }),
    attach: (attachment) => send({ type: "attachment", attachment }),
  };
  const data = await (action === "run" ? tool.run(input, context) : tool.preview?.(input, context));
  stopped.signal.throwIfAborted();
  return { type: "result", data };
}

function failure(error: unknown): ModuleMessage {
  if (error instanceof ToolError)
    return { type: "error", code: error.code, message: error.message, next: error.next, data: error.data };
  const { file, line } = locationOf(error);
  const message = `The tool threw: ${messageOf(error)}${file ? ` (${file}:${line})` : ""}`;
  return {
    type: "error",
    code: "COMMAND_FAILED",
    message,
    next: "Check your input against that message; if it was right, the tool's code needs mending.",
    data: null,
  };
}

if (job.action === "describe") for (const file of job.files) send(await describe(file));
else
  await perform(job)
    .then(send)
    .catch((error: unknown) => send(failure(error)));
// Exit explicitly, because a tool may have left a timer or a connection open. Flush the tool's output first.
process.stdout.write("", () => process.stderr.write("", () => exit(0)));
