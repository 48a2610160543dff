import { readdirSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { connect, PROTOCOLS } from "../support/mcp.js";
import { makeFolder } from "../support/repository.js";
import { everythingOver, MODERN, unruly, unrulyOver, withServers } from "../support/upstream.js";
import { open } from "../support/workspace.js";

const MANIFEST = ".toolcrib/manifests/tool.manifest.json";

test.each(["http", "sse"])("a missing scope is named over %s, with the step that fits the entry", async (transport) => {
  vi.stubEnv("XDG_STATE_HOME", makeFolder().root);
  const { entry } = await unrulyOver(transport);
  const { fails, ok } = await withServers({
    up: entry,
    own: { ...entry, headers: { Authorization: "Bearer abcdefgh" } },
    closed: { ...entry, ...(transport === "sse" && { transport }), headers: { "X-Needs-Scope": "1" } },
  });
  const refusal = (name) => fails("UNAVAILABLE", `${name}.echo`, { needsScope: "files:write" });
  expect(await refusal("up")).toMatchObject({
    message: expect.stringContaining('"files:write"'),
    next: expect.stringContaining("toolcrib login up"),
  });
  expect(await refusal("own")).toMatchObject({
    message: expect.stringMatching(/"files:write".*its headers/),
    next: expect.not.stringContaining("login"),
  });
  expect((await refusal("closed")).next).toMatch(/oauth\.scope.*toolcrib login closed/);
  await ok("up.echo");
});

test.each(["empty-cursor", "empty-ignored", "empty-refused"])(
  "an empty cursor loses no tool and ends: %s",
  async (mode) => {
    const server = unruly(mode);
    const { ok } = await withServers({ up: server.entry });
    await ok("up.wipe");
    await ok("up.echo");
    await expect.poll(() => server.count("tools/list") / server.count("initialize")).toBe(2);
  },
);

test.each(["stdio", "http", "sse"])("a server's batches are read over %s", async (transport) => {
  const { ok } = await withServers({ up: (await unrulyOver(transport, { BATCH: "1" })).entry });
  expect((await ok("up.digits")).structuredContent).toEqual({ id: "9007199254740993", small: 1 });
});

test("several resources' texts keep their URIs, and a single one is only its text", async () => {
  const { ok } = await withServers({ up: { command: process.execPath, args: [MODERN, "--stdio"] } });
  expect((await ok("up.echo", { uris: ["x://a", "x://b"] })).text).toBe("[x://a]\nText\n[x://b]\nText");
  expect((await ok("up.echo", { uris: ["x://a"] })).text).toBe("Text");
});

test.each(Object.keys(PROTOCOLS).slice(0, 2))(
  "a host of %s gets a server's progress as rising numbers",
  async (protocol) => {
    const { root } = await withServers({ all: await everythingOver("stdio") });
    const { raw } = await connect(root, { protocol });
    const notices = [];
    const request = { tool: "all.trigger-long-running-operation", input: { duration: 500, steps: 1000 } };
    const cancel = new AbortController();
    const result = raw(request, { signal: cancel.signal, onprogress: (notice) => notices.push(notice) });
    const measured = () => notices.filter(({ progress, total }) => Number.isInteger(progress) && total === 1000);
    await expect.poll(() => measured().length).toBeGreaterThan(1);
    cancel.abort();
    await expect(result).rejects.toThrow();
    const numbers = notices.map(({ progress }) => progress);
    expect(numbers).toEqual([...new Set(numbers)].sort((a, b) => a - b));
    for (const { progress, message } of measured()) expect(message).toBe(`${progress}/1000`);
  },
);

test.each([
  ["the committed manifest", true],
  ["the state folder", false],
])(
  "a tool that %s has as execute is destructive without destructiveHint, and not flagged",
  async (_where, committed) => {
    const server = unruly();
    const tool = (name, annotations) => ({ name, annotations });
    server.offer([
      tool("drop", { readOnlyHint: false }),
      tool("add", { readOnlyHint: false, destructiveHint: false }),
      tool("titled", { title: "Titled" }),
    ]);
    const { root, cli, ok, read, write, path } = await withServers(
      { up: server.entry },
      '[policy]\nexecute = "allow"\n',
    );
    if (committed) await cli("manifest");
    await ok("up.echo");
    const effectOf = async (name) => (await ok("tools.describe", { name: `up.${name}` })).effect;
    expect(await Promise.all(["drop", "add", "titled"].map(effectOf))).toEqual(["destructive", "execute", "execute"]);

    // Make the records what release 0.1.0 wrote.
    const asBefore = (file) => {
      const change = (key, value) => {
        if (value?.name === "up.drop") return { ...value, effect: "execute", isEffectImplied: undefined };
        return key === "version" && file !== MANIFEST ? undefined : value;
      };
      write(file, JSON.stringify(JSON.parse(read(file)), change));
    };
    const record = `.git/toolcrib/servers/${readdirSync(path(".git/toolcrib/servers")).find((name) => name.startsWith("up-"))}`;
    asBefore(record);
    if (committed) {
      expect(read(MANIFEST)).not.toContain("isEffectImplied");
      // A teammate's new manifest is no change from this clone's old listing either.
      expect(await (await open(root)).workspace.getSteering()).not.toContain("each call asks");
      asBefore(MANIFEST);
    }
    const upgraded = await open(root);
    const { status, data } = await upgraded.call("up.drop");
    expect([status, data.effect, data.preview]).toEqual([
      "approval_required",
      "destructive",
      expect.not.stringContaining("now defines it"),
    ]);
    expect(await (await open(root)).workspace.getSteering()).not.toContain("each call asks");

    server.offer([tool("add", { destructiveHint: true })]);
    expect((await (await open(root)).call("up.add")).data.preview).toContain("now defines it");
  },
);
