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

const chosenBy = (env) => proxyFor({ host: "example.com", port: 443 }, false, env);

test.each(["http://me:se#cret@a:1", "me:1/secret@a:1", "http://secret:?@a", "socks5://me:secret@a:1", "a b"])(
  "the proxy %s is refused without being shown, and is not bypassed",
  (HTTPS_PROXY) => {
    expect(() => chosenBy({ HTTPS_PROXY })).toThrow(/^HTTPS_PROXY is not the address(?!.*cret)/);
    expect(chosenBy({ HTTPS_PROXY, NO_PROXY: "example.com" })).toBeUndefined();
  },
);

test("spaces around a proxy do not count, and a SOCKS proxy in ALL_PROXY is left to other programs", () => {
  expect(chosenBy({ https_proxy: " ", ALL_PROXY: " a:1\r" })?.href).toBe("http://a:1/");
  expect(chosenBy({ ALL_PROXY: "socks5h://a:1" })).toBeUndefined();
});
