import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { BlockList, connect, isIP, type Socket } from "node:net";
import { unescape as decode } from "node:querystring";
import { AND_RESTART_HOST, ToolError } from "../errors.js";
import { webUrl, withoutBrackets } from "./addresses.js";
import { coversDestination, type Destination } from "./hosts.js";
import { connectTo } from "./loopback.js";

const isLocal = (host: string) => /(^|\.)localhost$/.test(host);

/** Whether `host` is an address in a range such as `10.0.0.0/8`, or is that address in another spelling. */
function isInRange(range: string, host: string): boolean {
  const [, network = "", bits] = /^\[?([\da-f.:]+?)\]?(?:\/(\d+))?$/.exec(range) ?? [];
  const address = withoutBrackets(host);
  const width = isIP(network) === 4 ? 32 : 128;
  if (!isIP(network) || isIP(network) !== isIP(address) || Number(bits) > width) return false;
  const family = width === 32 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(network, Number(bits ?? width), family);
  return list.check(address, family);
}

/** Parses the value of the variable `name`. An error never repeats the value, since that may hold a password. */
function parseProxy(name: string, address: string): URL {
  const url = webUrl(address.includes("://") ? address : `http://${address}`);
  // An unescaped /, ? or # in a password ends the host early, and the user's name would be taken for the host.
  if (url && !`${url.pathname}${url.search}${url.hash}`.includes("@")) return url;
  throw new ToolError("UNAVAILABLE", `${name} is not the address of an http or https proxy, so nothing was sent.`, {
    next: `Ask the user to set it to http://USER:PASSWORD@HOST:PORT, with the password percent-encoded, or to unset it, ${AND_RESTART_HOST}.`,
  });
}

/** The proxy that the variables in `env` choose for a destination, if any. Throws if its address cannot be used. */
export function proxyFor(destination: Destination, isPlainHttp: boolean, env: NodeJS.ProcessEnv): URL | undefined {
  const variable = (name: string) => env[name]?.trim() || env[name.toUpperCase()]?.trim();
  const exceptions = (variable("no_proxy") ?? "").toLowerCase().match(/[^\s,]+/g) ?? [];
  const isExcepted = (exception: string) => {
    const domain = exception.replace(/^\*?\./, "");
    return (
      exception === "*" ||
      isInRange(exception, destination.host) ||
      [domain, `*.${domain}`].some((pattern) => coversDestination(pattern, destination))
    );
  };
  const name = [isPlainHttp ? "http_proxy" : "https_proxy", "all_proxy"].find(variable);
  const address = name && variable(name);
  if (!address || isLocal(destination.host) || exceptions.some(isExcepted)) return undefined;
  // ALL_PROXY often names a SOCKS proxy, for the programs that can use one.
  return name === "all_proxy" && /^socks/i.test(address) ? undefined : parseProxy(name.toUpperCase(), address);
}

export const proxyHeaders = ({ username, password }: URL): Record<string, string> =>
  username
    ? { "proxy-authorization": `Basic ${Buffer.from(decode(`${username}:${password}`)).toString("base64")}` }
    : {};

/** Connects to a destination without a proxy. */
export async function connectDirectly({ host, port }: Destination): Promise<Socket> {
  // Skip DNS for localhost and its subdomains, so that no resolver can point them at another machine.
  if (isLocal(host)) return (await connectTo(port)) ?? Promise.reject(new Error("ECONNREFUSED"));
  const socket = connect({ port, host: withoutBrackets(host), allowHalfOpen: true });
  await once(socket, "connect");
  return socket;
}

/** Connects to a proxy itself, over TLS if its address asks for that. */
export async function connectToProxy({ protocol, hostname, port }: URL): Promise<Socket> {
  if (protocol === "http:") return connectDirectly({ host: hostname, port: Number(port || 80) });
  const host = withoutBrackets(hostname);
  const socket = (await import("node:tls")).connect({
    host,
    servername: isIP(host) ? undefined : host,
    port: Number(port || 443),
  });
  await once(socket, "secureConnect");
  return socket;
}

/** Opens a tunnel to a destination through an HTTP proxy. */
export async function tunnelThrough(proxy: URL, { host, port }: Destination): Promise<Socket> {
  const connection = await connectToProxy(proxy);
  const path = `${host}:${port}`;
  const headers = { host: path, ...proxyHeaders(proxy) };
  const request = httpRequest({ method: "CONNECT", path, headers, createConnection: () => connection });
  const [{ statusCode }, , head] = await once(request.end(), "connect");
  if (statusCode === 200) {
    connection.unshift(head);
    return connection;
  }
  connection.destroy();
  throw new Error(`the proxy ${proxy.host} answered ${statusCode}`);
}
