import { expect, onTestFinished, test, vi } from "vitest";
import { organizationsOf } from "./regions.js";

test("with one region's address configured, sentry.io is asked for the others", async () => {
  const replies = {
    "https://sentry.io/api/0/users/me/regions/": { regions: [{ url: "https://de.sentry.io" }] },
    "https://us.sentry.io/api/0/organizations/": [],
    "https://de.sentry.io/api/0/organizations/": [{ slug: "shop" }],
  };
  vi.stubGlobal("fetch", async ({ href }) => Response.json(replies[href] ?? {}, { status: replies[href] ? 200 : 404 }));
  onTestFinished(() => void vi.unstubAllGlobals());
  const service = { name: "Sentry", root: "https://us.sentry.io/api/0", signal: new AbortController().signal };
  expect(await organizationsOf(service)).toEqual([{ slug: "shop", root: "https://de.sentry.io/api/0" }]);
});
