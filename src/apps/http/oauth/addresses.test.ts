import fc from "fast-check";
import { expect, test } from "vitest";
import { isRedirectUri, mayRedirectTo } from "./clients.js";
import { isPublicAddress } from "./public-fetch.js";

test("only addresses of the public internet are public", () => {
  const special = `0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.1.1 172.31.0.1 192.168.0.1 224.0.0.1 255.255.255.255
    :: ::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: fc00::1 fe80::1 ff02::1`;
  expect(special.split(/\s+/).filter(isPublicAddress)).toEqual([]);
  expect(["11.0.0.1", "172.32.0.1", "2600::1"].map(isPublicAddress)).toEqual([true, true, true]);
});

test("a redirect address is https or on loopback, and hides nothing", () => {
  const good = ["https://a.example/b?c=d", "http://localhost:1/b", "http://[::1]/b"];
  const bad = [
    "http://a.example/",
    "http://localhost.a.example/",
    "https://a.example@b.example/",
    "https://a.example/#",
  ];
  const odd = ["javascript:1", "https:a.example", "https://a.example\\b", "https://a.\nexample/", ""];
  expect([...good, ...bad, ...odd].filter(isRedirectUri)).toEqual(good);
});

test("an edited redirect address matches only if just its port on loopback differs", () => {
  const registered = fc.constantFrom("https://a.example:8443/back", "http://127.0.0.1:80/back", "http://[::1]/back");
  const insertion = fc.string({ unit: fc.constantFrom(..."01:@/.?#a\\"), minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(registered, fc.nat(28), insertion, (uri, at, text) => {
      const edited = uri.slice(0, at) + text + uri.slice(at);
      const isOtherPort = /^http:\/\/(127\.0\.0\.1|\[::1\]):\d+\/back$/.test(edited) && URL.canParse(edited);
      expect(mayRedirectTo({ redirectUris: [uri] }, edited)).toBe(isOtherPort);
    }),
  );
});
