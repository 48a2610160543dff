import {
  type CallToolResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { Portal } from "../portal/portal.js";
import { CALL, GET_STEERING, INSTRUCTIONS } from "../portal/surface.js";
import { changedNothing, type Envelope, renderEnvelope } from "../system/envelope.js";
import { toToolError } from "../system/errors.js";
import { isObject } from "../system/json.js";
import { packageVersion } from "../system/package.js";
import { lazy } from "../system/waiting.js";
import type { Elicitation } from "./elicitation.js";
import { traceContextIn } from "./trace-context.js";

const CLIENT_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities";
const CLIENT_INFO = "io.modelcontextprotocol/clientInfo";
const LONGEST_NAME = 100;

/** No `structuredContent`: some hosts would show it in place of the text. */
export function toolResult(envelope: Envelope): CallToolResult {
  return {
    content: [{ type: "text", text: renderEnvelope(envelope) }, ...(envelope.attachments ?? [])],
    isError: envelope.status === "error",
  };
}

function progressTo({ mcpReq }: ServerContext): ((message: string) => void) | undefined {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  return (message) => {
    // The client may be gone, and then the call is being cancelled anyway.
    mcpReq
      .notify({ method: "notifications/progress", params: { progressToken, progress: ++progress, message } })
      .catch(() => {});
  };
}

/** In the 2026 protocol a client names itself in each request; before that, once. */
function callerOf(server: Server, { mcpReq }: ServerContext): string {
  const envelope: Record<string, unknown> = { ...mcpReq.envelope };
  const client = envelope[CLIENT_INFO] ?? server.getClientVersion();
  return isObject(client) && typeof client.name === "string" ? `mcp:${client.name.slice(0, LONGEST_NAME)}` : "mcp";
}

function offersPrompts(server: Server, { mcpReq }: ServerContext): boolean {
  const envelope: Record<string, unknown> = { ...mcpReq.envelope };
  const capabilities = envelope[CLIENT_CAPABILITIES] ?? server.getClientCapabilities();
  const offer = isObject(capabilities) && capabilities.elicitation;
  return isObject(offer) && ("form" in offer || !("url" in offer));
}

function traceOf({ mcpReq, http }: ServerContext) {
  return traceContextIn((name) => mcpReq._meta?.[name]) ?? traceContextIn((name) => http?.req?.headers.get(name));
}

/** What differs where the client is not the person's own host on stdio. */
interface Remote {
  /** Goes before the client's name in a trace, since that is only the client's word. */
  via?: string;
  /** False for a client that may not approve: it is not asked, and no answer of its is read. */
  elicitation?: false | (() => Promise<Elicitation>);
}

/** The MCP face of a portal, for either protocol era. The portal is asked for at the first call, not at the handshake. */
export function createMcpServer(portal: () => Promise<Portal>, remote: Remote = {}): Server {
  const server = new Server(
    { name: "toolcrib", version: packageVersion() },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );

  const elicitation =
    remote.elicitation ?? lazy(async () => new (await import("./elicitation.js")).Elicitation(await portal()));

  server.setRequestHandler("tools/list", () => ({ tools: [GET_STEERING, CALL] }));

  server.setRequestHandler("tools/call", async ({ params }, context) => {
    if (params.name !== CALL.name && params.name !== GET_STEERING.name) {
      const instead = JSON.stringify({ tool: params.name, input: {} });
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        `The tools here are get_steering and call. Try call with ${instead}.`,
      );
    }
    try {
      if (params.name === GET_STEERING.name)
        return { content: [{ type: "text", text: await (await portal()).steering(params.arguments) }] };
      const origin = {
        caller: [remote.via, callerOf(server, context)].filter(Boolean).join(" "),
        trace: traceOf(context),
        signal: context.mcpReq.signal,
        onProgress: progressTo(context),
        impatient: true,
      };
      const call = async () => (await portal()).call(params.arguments ?? {}, origin);
      if (elicitation && context.mcpReq.requestState() !== undefined)
        await (await elicitation()).takeAnswer(context, origin.caller);
      const envelope = await call();
      const mayAsk =
        envelope.status === "approval_required" && changedNothing(envelope.data) && offersPrompts(server, context);
      const asked =
        elicitation && mayAsk ? await (await elicitation()).ask(envelope, context, origin.caller) : undefined;
      return asked === "decided" ? toolResult(await call()) : (asked ?? toolResult(envelope));
    } catch (error) {
      return toolResult((await import("./refusal.js")).refusal(toToolError(error)));
    }
  });
  return server;
}
