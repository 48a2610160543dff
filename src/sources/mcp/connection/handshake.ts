import { existsSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type AuthProvider, Client, ProtocolError, type Transport } from "@modelcontextprotocol/client";
import { packageVersion } from "../../../base/package.js";
import type { Launch } from "../../../base/process/process.js";
import { expandHome } from "../../../base/process/which.js";
import { unlessAborted } from "../../../base/waiting.js";
import type { Endpoint, Program } from "../endpoint.js";
import { followsTask, type ServerConfig } from "../server-config.js";
import { statusOf } from "./failures.js";
import { httpTransport } from "./http-transport.js";
import { StdioTransport } from "./stdio-transport.js";

/** Calls end by their signal, never by the SDK's own clock. */
export const NO_TIMEOUT = 2 ** 31 - 1;

export interface Handshake {
  config: ServerConfig;
  endpoint: Endpoint;
  root: string;
  launch: Launch | undefined;
  authProvider: AuthProvider | undefined;
  signal: AbortSignal;
  /** Hears of each transport as it is tried, so that a failure can say what its server printed. */
  onTransport(transport: Transport): void;
  onToolsChanged(): void;
  onRootsAsked(): void;
}

interface Way {
  mode: "legacy" | "auto";
  transport(): Transport;
  /** Whether the way before this one failed as it would for a server that needs this one. */
  suits(error: unknown): boolean;
}

/** As a server of the other HTTP transport answers. */
const refused = (error: unknown) => [400, 404, 405, 406].includes(statusOf(error) ?? 0);

function waysTo({ config, endpoint, launch, authProvider }: Handshake): Way[] {
  if ("argv" in endpoint) {
    // Asking for the era first would cost most servers a second start, or a wait for an answer that never comes.
    const transport = () => new StdioTransport(endpoint, launch);
    return [
      { mode: "legacy", transport, suits: () => true },
      { mode: "auto", transport, suits: (error) => error instanceof ProtocolError },
    ];
  }
  const over = (kind: "http" | "sse") => () => httpTransport(kind, endpoint, authProvider);
  const http: Way[] = [
    { mode: "auto", transport: over("http"), suits: refused },
    {
      mode: "legacy",
      transport: over("http"),
      suits: (error) => (statusOf(error) ?? 0) >= 500 || /unusable reply/.test(String(error)),
    },
  ];
  const sse: Way = { mode: "legacy", transport: over("sse"), suits: refused };
  return config.transport === "sse" ? [sse, ...http] : [...http, sse];
}

/** A server may let a root replace the folders in its arguments, which would widen or narrow what the user gave it. */
const namesOtherFolder = ({ argv, cwd }: Program, root: string): boolean =>
  argv.slice(1).some((word) => {
    const path = resolve(cwd, expandHome(word));
    return word !== "" && path !== root && existsSync(path) && statSync(path).isDirectory();
  });

async function tryWay(
  { mode, transport: open }: Way,
  { config, endpoint, root, signal, onTransport, onToolsChanged, onRootsAsked }: Handshake,
): Promise<Client> {
  const hasRoots = config.roots ?? ("argv" in endpoint ? !namesOtherFolder(endpoint, root) : followsTask(config));
  const client = new Client(
    { name: "toolcrib", version: packageVersion() },
    {
      capabilities: hasRoots ? { roots: {} } : {},
      versionNegotiation: { mode },
      listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: onToolsChanged } },
      logger: {},
    },
  );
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

/** Connects in whichever way and era the server speaks. */
export async function shakeHands(handshake: Handshake): Promise<Client> {
  const errors: unknown[] = [];
  for (const way of waysTo(handshake)) {
    if (errors.length > 0 && (handshake.signal.aborted || !way.suits(errors.at(-1)))) continue;
    try {
      return await tryWay(way, handshake);
    } catch (error) {
      errors.push(error);
    }
  }
  throw errors.find((error) => !refused(error)) ?? errors[0];
}
