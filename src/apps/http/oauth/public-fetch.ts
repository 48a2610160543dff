import { lookup } from "node:dns/promises";
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { BlockList, isIPv4, type LookupFunction } from "node:net";
import { withoutBrackets } from "../../../base/network/addresses.js";
import { proxyFor, tunnelThrough } from "../../../base/network/connect.js";
import { coversDestination, destinationOf, showDestination } from "../../../base/network/hosts.js";
import { unlessAborted } from "../../../base/waiting.js";
import { readUpTo } from "../body.js";
import { LIMITS } from "../limits.js";

function subnets(family: "ipv4" | "ipv6", ranges: string): BlockList {
  const list = new BlockList();
  for (const [network = "", prefix] of ranges.split(/\s+/).map((range) => range.split("/")))
    list.addSubnet(network, Number(prefix), family);
  return list;
}

// From IANA's registries of special-purpose addresses.
const SPECIAL_V4 = subnets(
  "ipv4",
  `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
   192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3`,
);
const GLOBAL_V6 = subnets("ipv6", "2000::/3");
const SPECIAL_V6 = subnets("ipv6", "2001::/23 2001:db8::/32 2002::/16 3fff::/20");

export const isPublicAddress = (address: string): boolean =>
  isIPv4(address) ? !SPECIAL_V4.check(address) : GLOBAL_V6.check(address, "ipv6") && !SPECIAL_V6.check(address, "ipv6");

/**
 * Gets a small document from an https address that a stranger chose. It follows no redirect, and refuses a host that is
 * not on the public internet, unless one of the patterns in `privateHosts` covers it.
 */
export async function fetchPublic(url: URL, privateHosts: string[]): Promise<{ text: string; cacheControl: string }> {
  const signal = AbortSignal.timeout(LIMITS.clientDocumentMs);
  const destination = destinationOf(url);
  try {
    const addresses = await unlessAborted(lookup(withoutBrackets(url.hostname), { all: true }), signal);
    const isAllowed = privateHosts.some((pattern) => coversDestination(pattern, destination));
    if (!isAllowed && !addresses.every(({ address }) => isPublicAddress(address)))
      throw new Error(
        `its address is not public; if it is yours, serve with --client-host ${showDestination(destination)}`,
      );

    // Connect to the addresses that were checked, since a second look-up could give others.
    const checked: LookupFunction = (_name, _options, answer) => answer(null, addresses);
    const proxy = proxyFor(destination, false, process.env);
    const route = proxy
      ? { socket: await unlessAborted(tunnelThrough(proxy, destination), signal) }
      : { lookup: checked, autoSelectFamily: true };
    const headers = { accept: "application/json", "user-agent": "toolcrib" };
    const request = get(url, { ...route, headers, signal, agent: false }).on("error", () => {});
    try {
      const response: IncomingMessage = (await once(request, "response"))[0];
      if (response.statusCode !== 200) throw new Error(`it answered ${response.statusCode}, not 200`);
      const body = await readUpTo(response, LIMITS.oauthBodyBytes);
      if (!body) throw new Error("it is too large");
      return { text: new TextDecoder().decode(body), cacheControl: response.headers["cache-control"] ?? "" };
    } finally {
      request.destroy();
    }
  } catch (error) {
    throw signal.aborted ? new Error(`it did not come within ${LIMITS.clientDocumentMs / 1000} s`) : error;
  }
}
