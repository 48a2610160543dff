import type { Writable } from "node:stream";
import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import { messageOf } from "../../../base/errors.js";
import type { JsonObject } from "../../../base/formats/json.js";
import { lineWriter, splitMessages } from "../../../base/formats/json-lines.js";
import { type Launch, runProcess } from "../../../base/process/process.js";
import { head } from "../../../base/text.js";
import { within } from "../../../base/waiting.js";
import type { Program } from "../endpoint.js";
import { FastPath } from "./fast-path.js";
import { bypassToolValidation, MAX_MESSAGE_BYTES, messagesIn, tooLarge, withDigitsKept } from "./messages.js";

/** More than an error message shows, so that a secret at the start of the shown part is complete and gets masked. */
const MAX_KEPT_OUTPUT_LENGTH = 16_000;
/** How long a server gets to exit by itself after its stdin is closed. */
const CLOSE_TIMEOUT_MS = 300;

/**
 * Replaces the SDK's stdio transport, which leaves a server's child processes running, fails on output that is not a
 * message, and rounds long integers.
 */
export class StdioTransport implements Transport {
  onclose?: (() => void) | undefined;
  onmessage?: Transport["onmessage"];
  /** The last of the server's stderr, and of any stdout lines that are not messages. */
  output = "";
  exitCode: number | undefined;
  /** The SDK recognises a stdio transport by the presence of `stderr` and `pid`. */
  readonly stderr = null;
  readonly pid = null;

  #input: Writable | undefined;
  readonly #write = lineWriter((lines) => {
    if (this.#input?.writable) this.#input.write(lines);
  });
  readonly fastPath = new FastPath(this.#write);
  readonly #stop = new AbortController();
  #ended: Promise<true> | undefined;

  constructor(
    private readonly program: Program,
    private readonly launch: Launch | undefined,
  ) {}

  #note(text: string): void {
    this.output = (this.output + text).slice(-MAX_KEPT_OUTPUT_LENGTH);
  }

  #deliver(message: JsonObject): void {
    try {
      // The cast is safe because the SDK validates the rest of the message.
      if (!this.fastPath.take(message)) this.onmessage?.(bypassToolValidation(message) as JSONRPCMessage);
    } catch (error) {
      // The SDK throws while quoting an unexpected, very deeply nested message. Uncaught, that would crash the portal.
      this.#note(messageOf(error));
    }
  }

  #receive(line: string): void {
    // A prompt or a progress bar ends without a line break, so a message may start in the middle of a line.
    const start = line.startsWith('{"')
      ? 0
      : Math.max(0, line.search(/(\[\s*)?\{\s*"(jsonrpc|id|result|error|method)"\s*:/));
    const messages = messagesIn(withDigitsKept(line.slice(start)));
    for (const message of messages) this.#deliver(message);
    if (messages.length === 0) this.#note(head(line, MAX_KEPT_OUTPUT_LENGTH));
  }

  start(): Promise<void> {
    return new Promise((started) => {
      this.#ended = this.#run(started).finally(started);
    });
  }

  async #run(onStart: () => void): Promise<true> {
    const { argv, cwd, env } = this.program;
    const result = await runProcess(argv, {
      cwd,
      env,
      inheritsNothing: true,
      launch: this.launch,
      stdin: (input) => {
        this.#input = input;
        onStart();
      },
      signal: this.#stop.signal,
      consume: splitMessages(
        MAX_MESSAGE_BYTES,
        (line) => this.#receive(line),
        (id) => {
          if (id !== undefined) this.#deliver(tooLarge(id));
        },
      ),
      consumeErrors: (chunk) => this.#note(chunk.toString()),
    }).catch((error: unknown) => void this.#note(messageOf(error)));
    this.exitCode = result?.exitCode;
    this.onclose?.();
    this.fastPath.close();
    return true;
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#write(message);
  }

  /** Returns once the server and all of its children have ended. */
  async close(): Promise<void> {
    // Writes are batched, so wait a tick for the last message, such as a cancellation, to be written.
    process.nextTick(() => this.#input?.end());
    if (this.#ended && !(await within(this.#ended, CLOSE_TIMEOUT_MS))) this.#stop.abort();
    await this.#ended;
  }
}
