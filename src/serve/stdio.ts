import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Portal } from "../portal/portal.js";
import { ToolError } from "../system/errors.js";
import { limitMessages } from "../system/message-limit.js";
import { formatBytes, MIB } from "../system/text.js";
import { lazy } from "../system/waiting.js";
import { mendArguments } from "./loose-arguments.js";
import { createMcpServer, toolResult } from "./mcp-server.js";

const LARGEST_MESSAGE = 32 * MIB;

function acceptLooseArguments(transport: StdioServerTransport): void {
  const deliver = transport.onmessage;
  transport.onmessage = (message) => {
    mendArguments(message);
    deliver?.(message);
  };
}

/** Serves until the host closes stdin or sends a signal, then ends what is running and exits. */
export function serveOnStdio(cwd: string): void {
  let opened: Portal | undefined;
  const portal = lazy(async () => {
    const { openPortal } = await import("../portal/portal.js");
    opened = openPortal(cwd);
    return opened;
  });

  const input = limitMessages(LARGEST_MESSAGE, async (id) => {
    if (id === undefined) return;
    const { refusal } = await import("./refusal.js");
    const error = new ToolError(
      "TOO_LARGE",
      `The request is over ${formatBytes(LARGEST_MESSAGE)}, so it was not read.`,
      { next: "Send it in smaller parts." },
    );
    await transport
      .send({ jsonrpc: "2.0", id, result: { ...toolResult(refusal(error)), resultType: "complete" } })
      .catch(() => {});
  });
  const transport = new StdioServerTransport(process.stdin.pipe(input), process.stdout, {
    maxBufferSize: 2 * LARGEST_MESSAGE,
  });
  serveStdio(() => createMcpServer(portal), {
    transport,
    onerror: (error) => console.error(`toolcrib: ${error.message}`),
  });
  acceptLooseArguments(transport);

  async function stop(): Promise<void> {
    await opened?.close();
    process.stdout.write("", () => process.exit(0));
  }
  const closed = transport.onclose;
  transport.onclose = () => {
    closed?.();
    void stop();
  };
  process.stdin.on("error", stop);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, stop);
}
