import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { ToolError } from "../../base/errors.js";
import { isObject, type JsonObject, tryParseJson } from "../../base/formats/json.js";
import { packagePath } from "../../base/package.js";
import { clip, formatBytes, MIB } from "../../base/text.js";
import { onAbort } from "../../base/waiting.js";
import type { FailureKind, FromCode, Job, ToCode } from "./messages.js";

const MAX_VALUE_LENGTH = 32 * MIB;
// The limit is shared by all portals in this process, because threads and their memory belong to the process.
const threadLimit = pLimit(4);

export interface Run extends Omit<Job, "wasmFile"> {
  maxCalls: number;
  signal: AbortSignal;
  log(text: string): void;
  /** Makes a tool call for the code. Returns the call's envelope, or undefined to end the run at once. */
  call(request: JsonObject): Promise<object | undefined>;
}

function errorFor(fault: FailureKind, message: string, { memoryBytes }: Run): ToolError {
  const [what = "", ...stack] = message.split("\n    at ");
  const line = /\bcode:(\d+)/.exec(stack.join())?.[1];
  const errors: Record<FailureKind, ConstructorParameters<typeof ToolError>> = {
    syntax: [
      "VALIDATION_ERROR",
      `The code does not parse: ${clip(message, 500)}`,
      { next: "Send the body of an async function, with no import or export." },
    ],
    thrown: [
      "COMMAND_FAILED",
      `The code threw${line ? ` on line ${line}` : ""}: ${clip(what.trim(), 1000)}`,
      { next: "Mend it. Besides plain JavaScript there is only call(tool, input) and console.log." },
    ],
    memory: ["TOO_LARGE", `The code needs over ${formatBytes(memoryBytes)} of memory.`, { next: "Keep less at once." }],
    stuck: [
      "COMMAND_FAILED",
      "The code waits for a promise that nothing can settle.",
      { next: "Await only call(tool, input); there are no timers." },
    ],
  };
  return new ToolError(...errors[fault]);
}

/** Returns an error if a message from the worker exceeds the limit on a value's size or on the number of calls. */
function limitErrorFor(message: FromCode, { maxCalls }: Run): ToolError | undefined {
  const tooLarge = (what: string, next: string) => new ToolError("TOO_LARGE", `The code ${what}.`, { next });
  if (message.type !== "call" && message.type !== "result") return undefined;
  const json = message.type === "call" ? message.request : message.json;
  if (json && json.length > MAX_VALUE_LENGTH)
    return tooLarge(`handed over a value of more than ${formatBytes(MAX_VALUE_LENGTH)}`, "Send less at once.");
  if (message.type === "call" && message.id > maxCalls)
    return tooLarge(`made more than ${maxCalls} calls`, "Do the work in several runs.");
  return undefined;
}

/** Answers the worker's messages until the code returns, fails or exceeds a limit. */
function serveThread(thread: Worker, run: Run): Promise<{ result: unknown } | undefined> {
  return new Promise((resolve, reject) => {
    async function call(id: number, json: string): Promise<void> {
      const request = tryParseJson(json);
      const envelope = await run.call(isObject(request) ? request : {});
      if (envelope) thread.postMessage({ id, envelope: JSON.stringify(envelope) } satisfies ToCode);
      else resolve(undefined);
    }
    const listener = (message: FromCode) => {
      const limitError = limitErrorFor(message, run);
      if (limitError) reject(limitError);
      else if (message.type === "log") return run.log(message.text);
      else if (message.type === "call") return void call(message.id, message.request).catch(reject);
      else if (message.type === "fault") reject(errorFor(message.fault, message.message, run));
      else resolve({ result: tryParseJson(message.json ?? "null") });
      // The run is over. Stop listening, so that later messages from the worker start no calls.
      thread.off("message", listener);
    };
    thread
      .on("message", listener)
      .on("error", reject)
      .on("exit", () => reject(run.signal.reason ?? errorFor("stuck", "", run)));
  });
}

/** Runs the body of an async function in a worker thread. Returns undefined if `run.call` ended the run early. */
export function runCode(run: Run): Promise<{ result: unknown } | undefined> {
  return threadLimit(async () => {
    run.signal.throwIfAborted();
    const wasmFile = packagePath("dist", "library", "quickjs.wasm");
    const workerData: Job = { code: run.code, memoryBytes: run.memoryBytes, wasmFile };
    // Give the worker its own stdout and stderr, because this process's stdout may carry the MCP protocol.
    const thread = new Worker(packagePath("dist", "library", "code-thread.js"), {
      workerData,
      env: {},
      execArgv: [],
      stdout: true,
      stderr: true,
      resourceLimits: { stackSizeMb: 64 },
    });
    const stopListening = onAbort(run.signal, () => void thread.terminate());
    try {
      return await serveThread(thread, run);
    } finally {
      stopListening();
      await thread.terminate();
    }
  });
}
