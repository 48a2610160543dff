import { existsSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import {
  type AuthProvider,
  Client,
  type ElicitRequestParams,
  type ElicitResult,
  ProtocolError,
  type Transport,
} from "@modelcontextprotocol/client";
import { packageVersion } from "../../../base/package.js";
import type { Launch } from "../../../base/process/process.js";
import { expandHome } from "../../../base/process/which.js";
import { unlessAborted } from "../../../base/waiting.js";
import type { Endpoint, Program } from "../endpoint.js";
import { isPerTask, type ServerConfig } from "../server-config.js";
import { statusOf } from "./failures.js";
import { httpTransport } from "./http-transport.js";
import { refusedForScope } from "./scopes.js";
import { StdioTransport } from "./stdio-transport.js";

/** The longest timer that Node allows. It disables the SDK's timeout, so that only a call's signal ends the call. */
export const NO_TIMEOUT = 2 ** 31 - 1;

export interface Handshake {
  config: ServerConfig;
  endpoint: Endpoint;
  root: string;
  launch: Launch | undefined;
  authProvider: AuthProvider | undefined;
  signal: AbortSignal;
  /** Called with each transport as it is tried, so that a failure can include what the server printed. */
  onTransport(transport: Transport): void;
  onToolsChanged(): void;
  onRootsAsked(): void;
  onElicitation(request: ElicitRequestParams, signal: AbortSignal): Promise<ElicitResult>;
}

/**
 * One way to connect: a transport, and whether to negotiate the protocol version ("auto") or use the older handshake.
 */
interface Strategy {
  mode: "legacy" | "auto";
  transport(): Transport;
  /** Whether the previous strategy's error suggests that this strategy would work. */
  shouldTryAfter(error: unknown): boolean;
}

/** Whether the status is what a server sends if it expects the other HTTP transport (Streamable HTTP or SSE). */
const isWrongTransport = (error: unknown) => [400, 404, 405, 406].includes(statusOf(error) ?? 0);

function strategiesFor({ config, endpoint, launch, authProvider }: Handshake): Strategy[] {
  if ("argv" in endpoint) {
    // Try the older handshake first. Negotiating would make most servers start twice, or wait for a reply that never
    // comes.
    const transport = () => new StdioTransport(endpoint, launch);
    return [
      { mode: "legacy", transport, shouldTryAfter: () => true },
      { mode: "auto", transport, shouldTryAfter: (error) => error instanceof ProtocolError },
    ];
  }
  const over = (kind: "http" | "sse") => () =>
    httpTransport(kind, endpoint, authProvider, (wanted) => refusedForScope(config, endpoint, wanted));
  const http: Strategy[] = [
    { mode: "auto", transport: over("http"), shouldTryAfter: isWrongTransport },
    {
      mode: "legacy",
      transport: over("http"),
      shouldTryAfter: (error) => (statusOf(error) ?? 0) >= 500 || /unusable reply/.test(String(error)),
    },
  ];
  const sse: Strategy = { mode: "legacy", transport: over("sse"), shouldTryAfter: isWrongTransport };
  return config.transport === "sse" ? [sse, ...http] : [...http, sse];
}

/**
 * Whether a server's arguments name a folder other than `root`. Such a server is offered no MCP roots by default: it
 * may use them instead of its arguments, which would change the access that the user gave it.
 */
const namesOtherFolder = ({ argv, cwd }: Program, root: string): boolean =>
  argv.slice(1).some((word) => {
    const path = resolve(cwd, expandHome(word));
    return word !== "" && path !== root && existsSync(path) && statSync(path).isDirectory();
  });

async function tryStrategy(
  { mode, transport: open }: Strategy,
  { config, endpoint, root, signal, onTransport, onToolsChanged, onRootsAsked, onElicitation }: Handshake,
): Promise<Client> {
  const hasRoots = config.roots ?? ("argv" in endpoint ? !namesOtherFolder(endpoint, root) : isPerTask(config));
  const client = new Client(
    { name: "toolcrib", version: packageVersion() },
    {
      capabilities: { elicitation: { form: {}, url: {} }, ...(hasRoots && { roots: {} }) },
      versionNegotiation: { mode },
      listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: onToolsChanged } },
      logger: {},
    },
  );
  client.setRequestHandler("elicitation/create", ({ params }, { mcpReq }) => onElicitation(params, mcpReq.signal));
  if (hasRoots)
    client.setRequestHandler("roots/list", () => {
      onRootsAsked();
      return { roots: [{ uri: pathToFileURL(root).href, name: basename(root) }] };
    });
  const transport = open();
  onTransport(transport);
  try {
    await unlessAborted(client.connect(transport, { timeout: NO_TIMEOUT, signal }), signal);
    return client;
  } catch (error) {
    await transport.close().catch(() => {});
    throw error;
  }
}

/** Connects by trying each transport and protocol version in turn, until one works. */
export async function performHandshake(handshake: Handshake): Promise<Client> {
  const errors: unknown[] = [];
  for (const strategy of strategiesFor(handshake)) {
    if (errors.length > 0 && (handshake.signal.aborted || !strategy.shouldTryAfter(errors.at(-1)))) continue;
    try {
      return await tryStrategy(strategy, handshake);
    } catch (error) {
      errors.push(error);
    }
  }
  throw errors.find((error) => !isWrongTransport(error)) ?? errors[0];
}
