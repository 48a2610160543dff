// The worker thread that runs one `code.run` script in QuickJS. On its own thread, an endless loop blocks no other
// call, and the script's memory is freed when the thread ends.
import { readFileSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import release from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSHandle,
  type QuickJSSyncVariant,
} from "quickjs-emscripten-core";
import { transform } from "sucrase";
import { messageOf } from "../../base/errors.js";
import type { FailureKind, FromCode, Job, ToCode } from "../../tools/code/messages.js";

// Node's own types leave this global out.
declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number }) => { grow(pages: number): number };
};
// The package's types describe its CommonJS build, in which the default export is nested one level deeper.
const variant = release as unknown as QuickJSSyncVariant;

const PAGE_BYTES = 65_536;
const INITIAL_PAGES = 256;
const STACK_BYTES = 1024 * 1024;
const MAX_LOG_CHARS = 1024 * 1024;

/** Runs inside QuickJS: defines `call` and `console`, then runs the script. All output goes through `send` as text. */
const HARNESS = `(send, body) => {
  const { stringify, parse } = JSON, waiting = new Map();
  const show = (value) => {
    try { return typeof value === "string" || value instanceof Error ? String(value) : stringify(value); } catch { return String(value); }
  };
  const log = (...values) => send("log", values.map(show).join(" ") + "\\n");
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };
  globalThis.call = (tool, input, settings) => new Promise((resolve) => {
    const request = typeof tool === "object" ? tool : { ...settings, tool, input };
    waiting.set(send("call", stringify(request)), resolve);
  });
  const plain = (_key, value) =>
    typeof value === "bigint" ? String(value) : value instanceof Set ? [...value] : value instanceof Map ? Object.fromEntries(value) : value;
  body().then((value) => send("result", stringify(value, plain)))
    .catch((error) => send("thrown", error instanceof Error ? error + "\\n" + error.stack : show(error)));
  return (id, envelope) => {
    const resolve = waiting.get(id);
    waiting.delete(id);
    resolve(parse(envelope));
  };
}`;

const { code, memoryBytes, wasmFile }: Job = workerData;
const post = (message: FromCode) => parentPort?.postMessage(message);
// QuickJS's own memory limit allows far more than it is set to, so limit the engine's WebAssembly memory instead.
const wasmMemory = new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum: Math.floor(memoryBytes / PAGE_BYTES) });
let ended = false;
let outOfMemory = false;
const grow = wasmMemory.grow.bind(wasmMemory);
// `grow` throws at the memory limit, which leaves `outOfMemory` set.
wasmMemory.grow = (pages) => {
  outOfMemory = true;
  const before = grow(pages);
  outOfMemory = false;
  return before;
};

function fail(fault: FailureKind, message: string): void {
  if (!ended) post({ type: "fault", fault: outOfMemory ? "memory" : fault, message });
  ended = true;
}

/**
 * Strips a Markdown fence and TypeScript types, and wraps the script in an async function. The wrapper adds no line
 * before the script, so line numbers in errors match the caller's code.
 */
function compile(): string | undefined {
  try {
    const body = code.replace(/^\s*```\w*(\n.*)```\s*$/s, "$1");
    return transform(`(async () => {${body}\n})`, { transforms: ["typescript"], disableESTransforms: true }).code;
  } catch (error) {
    return void fail("syntax", messageOf(error));
  }
}

async function run(source: string): Promise<void> {
  const wasmBinary = new Uint8Array(readFileSync(wasmFile)).buffer;
  const engine = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmMemory, wasmBinary }));
  const vm = engine.newRuntime({ maxStackSizeBytes: STACK_BYTES }).newContext();
  let lastCallId = 0;
  let pendingCalls = 0;
  let logged = 0;
  const send = vm.newFunction("send", (kind, value) => {
    const text = vm.typeof(value) === "string" ? vm.getString(value) : undefined;
    switch (vm.getString(kind)) {
      case "call":
        pendingCalls++;
        post({ type: "call", id: ++lastCallId, request: text ?? "{}" });
        return vm.newNumber(lastCallId);
      case "log":
        if (logged < MAX_LOG_CHARS) post({ type: "log", text: text?.slice(0, MAX_LOG_CHARS - logged) ?? "" });
        logged += text?.length ?? 0;
        break;
      case "result":
        if (!ended) post({ type: "result", json: text });
        ended = true;
        break;
      default:
        fail("thrown", text ?? "");
    }
    return vm.undefined;
  });
  const advance = () => {
    vm.unwrapResult(vm.runtime.executePendingJobs());
    // With no call pending, nothing can resume the script. `fail` does nothing if the script has already ended.
    if (pendingCalls === 0) fail("stuck", "");
  };

  const body = vm.evalCode(source, "code");
  if (body.error) return fail("syntax", `${vm.dump(body.error)?.message} (line ${vm.dump(body.error)?.lineNumber})`);
  const invoke = (fn: QuickJSHandle, ...args: QuickJSHandle[]) =>
    vm.unwrapResult(vm.callFunction(fn, vm.undefined, ...args));
  const answer = invoke(vm.unwrapResult(vm.evalCode(HARNESS, "toolcrib")), send, body.value);
  parentPort?.on("message", ({ id, envelope }: ToCode) => {
    try {
      pendingCalls--;
      // The QuickJS bindings do not detect running out of memory while copying a string, so test for room first.
      vm.unwrapResult(vm.evalCode(`void new ArrayBuffer(${2 * Buffer.byteLength(envelope)})`));
      vm.newString(envelope).consume((text) => invoke(answer, vm.newNumber(id), text).dispose());
      advance();
    } catch (error) {
      fail("thrown", messageOf(error));
    }
  });
  advance();
}

const source = compile();
if (source) await run(source).catch((error: unknown) => fail("thrown", messageOf(error)));
