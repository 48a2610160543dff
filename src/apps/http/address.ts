import { isIPv6 } from "node:net";
import { hostname, networkInterfaces } from "node:os";
import { isLoopbackHost } from "../../base/network/addresses.js";
import { HttpError } from "./http-error.js";

export interface Address {
  host: string;
  port: number;
  /** The origin that clients use, where a public name or a proxy stands in front. */
  publicUrl?: string | undefined;
}

const bracketed = (host: string): string => (isIPv6(host) ? `[${host}]` : host);

/** As a URL spells it, so that two spellings of one address compare equal. */
const nameOf = (host: string): string => URL.parse(`http://${bracketed(host)}`)?.hostname ?? "";

export const isLoopback = (host: string): boolean => isLoopbackHost(nameOf(host));

const isWildcard = (host: string): boolean => ["0.0.0.0", "[::]"].includes(nameOf(host));

export const boundUrl = ({ host, port }: Address): string => `http://${bracketed(host)}:${port}`;

/** The address to give to a client. */
export const clientUrl = (address: Address): string =>
  address.publicUrl ?? boundUrl(isWildcard(address.host) ? { ...address, host: hostname() } : address);

function ownNames({ host, publicUrl }: Address): Set<string> {
  const everyAddress = () => Object.values(networkInterfaces()).flatMap((all = []) => all.map((one) => one.address));
  const names = [host, ...(isLoopback(host) ? [] : [hostname()]), ...(isWildcard(host) ? everyAddress() : [])];
  if (publicUrl) names.push(new URL(publicUrl).hostname);
  return new Set(names.map(nameOf).filter(Boolean));
}

/** The checks that keep other sites' pages out: Host against DNS rebinding, and Origin against the rest. */
export function createSiteChecks(address: Address) {
  const names = ownNames(address);
  return {
    /** Any port will do, since a tunnel or a container may change it. */
    host(host = ""): void {
      if (/^[\w.:[\]-]+$/.test(host) && (isLoopback(host) || names.has(nameOf(host)))) return;
      const next = "Use the address that it printed. To serve under another name, start it with --url.";
      throw new HttpError(403, "DENIED", "This server does not answer to the name in the Host header.", next);
    },

    /** A page on another port of this machine is foreign too. */
    origin(origin: string | undefined, host = ""): void {
      if (origin === undefined || origin === `http://${host}` || origin === address.publicUrl) return;
      const next = "Call it from a program. Behind a proxy, start it with --url and the address that browsers use.";
      throw new HttpError(403, "DENIED", "This server takes no requests from the pages of another origin.", next);
    },
  };
}
