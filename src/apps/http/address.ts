import { isIPv6 } from "node:net";
import { hostname, networkInterfaces } from "node:os";
import { isLoopbackHost } from "../../base/network/addresses.js";
import { HttpError } from "./http-error.js";

export interface Address {
  host: string;
  port: number;
  /** The origin that clients use, if the server is behind a public name or a proxy. */
  publicUrl?: string | undefined;
}

const bracketed = (host: string): string => (isIPv6(host) ? `[${host}]` : host);

/** Normalises a host name as URLs do, so that two spellings of the same address compare equal. */
const nameOf = (host: string): string => URL.parse(`http://${bracketed(host)}`)?.hostname ?? "";

export const isLoopback = (host: string): boolean => isLoopbackHost(nameOf(host));

export const isWildcard = (host: string): boolean => ["0.0.0.0", "[::]"].includes(nameOf(host));

export const boundUrl = ({ host, port }: Address): string => `http://${bracketed(host)}:${port}`;

/** The URL to give to clients. A wildcard address such as 0.0.0.0 is replaced by the machine's host name. */
export const clientUrl = (address: Address): string =>
  address.publicUrl ?? boundUrl(isWildcard(address.host) ? { ...address, host: hostname() } : address);

function ownNames({ host, publicUrl }: Address): Set<string> {
  const everyAddress = () => Object.values(networkInterfaces()).flatMap((all = []) => all.map((one) => one.address));
  const names = [host, ...(isLoopback(host) ? [] : [hostname()]), ...(isWildcard(host) ? everyAddress() : [])];
  if (publicUrl) names.push(new URL(publicUrl).hostname);
  return new Set(names.map(nameOf).filter(Boolean));
}

/**
 * Header checks that block requests from other websites: Host stops DNS rebinding, and Origin stops cross-origin
 * requests.
 */
export function createSiteChecks(address: Address) {
  const names = ownNames(address);
  return {
    /** Checks the Host header's name. Any port is accepted, because a tunnel or a container may remap the port. */
    host(host = ""): void {
      if (/^[\w.:[\]-]+$/.test(host) && (isLoopback(host) || names.has(nameOf(host)))) return;
      const next = "Use the address that it printed. To serve under another name, start it with --url.";
      throw new HttpError(403, "DENIED", "This server does not answer to the name in the Host header.", next);
    },

    /** Checks the Origin header. A page served from another port of this machine is rejected too. */
    origin(origin: string | undefined, host = ""): void {
      if (origin === undefined || origin === `http://${host}` || origin === address.publicUrl) return;
      const next = "Call it from a program. Behind a proxy, start it with --url and the address that browsers use.";
      throw new HttpError(403, "DENIED", "This server takes no requests from the pages of another origin.", next);
    },
  };
}
