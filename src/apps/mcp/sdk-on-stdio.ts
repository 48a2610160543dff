import { PassThrough } from "node:stream";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Envelope } from "../../base/envelope.js";
import type { JsonObject } from "../../base/formats/json.js";
import { randomHex } from "../../base/hash.js";
import type { Portal } from "../../portal/portal.js";
import type { Batches } from "./batches.js";
import { createMcpServer } from "./mcp-server.js";

/**
 * Starts the SDK's server, and returns a function that passes it a message. If the fast path has already answered
 * `initialize`, the handshake is replayed to the SDK and the SDK's reply is dropped.
 */
export function startSdk(
  portal: () => Promise<Portal>,
  initializeParams: JsonObject | undefined,
  batches: Batches,
  onClose: () => void,
) {
  const input = new PassThrough();
  const earlierResult = new Map<unknown, Envelope>();
  const replayId = randomHex();
  // No size limit is needed here, because the reader of stdin has already rejected oversized messages.
  const transport = new StdioServerTransport(input, process.stdout, { maxBufferSize: Number.MAX_SAFE_INTEGER });
  const send = transport.send.bind(transport);
  transport.send = async (message) =>
    ("id" in message && message.id === replayId) || batches.collect(message) ? undefined : send(message);
  const takeEarlierResult = (id: unknown) => {
    const envelope = earlierResult.get(id);
    earlierResult.delete(id);
    return envelope;
  };
  serveStdio(() => createMcpServer(portal, { earlierResult: takeEarlierResult }), {
    transport,
    onerror: (error) => console.error(`toolcrib: ${error.message}`),
  });
  const closed = transport.onclose;
  transport.onclose = () => {
    closed?.();
    onClose();
  };

  /** `line` is the message's original text. Serialising the message again is slow, and fails on very deep nesting. */
  function deliver(message: JsonObject, envelope?: Envelope, line = `${JSON.stringify(message)}\n`): void {
    if (envelope) earlierResult.set(message.id, envelope);
    input.write(line);
  }
  if (initializeParams) {
    deliver({ jsonrpc: "2.0", id: replayId, method: "initialize", params: initializeParams });
    deliver({ jsonrpc: "2.0", method: "notifications/initialized" });
  }
  return deliver;
}
