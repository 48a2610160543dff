import { expect, test } from "vitest";
import { proxyFor } from "./connect.js";
import { destinationOf } from "./hosts.js";

test.each([
  ["https://a.example.com", "Example.com", false],
  ["https://a.example.com", " other.org , .example.com", false],
  ["https://badexample.com", "example.com", true],
  ["https://example.com:8443", "example.com:443", true],
  ["https://10.1.2.3", "10.0.0.0/8", false],
  ["https://11.1.2.3", "10.0.0.0/8,10.0.0.0/99", true],
  ["https://[fd00::1]", "fd00::/8", false],
  ["https://[fd00::1]", "fd00:0::1", false],
  ["https://127.0.0.1", "", false],
  ["https://example.com", "*", false],
])("whether %s goes through the proxy if NO_PROXY is %j: %s", (address, NO_PROXY, isProxied) => {
  const proxy = proxyFor(destinationOf(new URL(address)), false, { https_proxy: "proxy.test:3128", NO_PROXY });
  expect(proxy?.href).toBe(isProxied ? "http://proxy.test:3128/" : undefined);
});
