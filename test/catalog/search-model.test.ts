// What needs no working model. test/interop/search-model.test.ts has the rest.
import { readdirSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { checkSearch } from "../../src/apps/doctor/search.js";
import { readBuiltinManifest } from "../../src/catalog/catalog.js";
import { DEFAULT_MODEL, download } from "../../src/catalog/embeddings/download.js";
import { installModel, modelSource } from "../../src/catalog/embeddings/install.js";
import { toolcrib } from "../support/command.js";
import { makeFolder } from "../support/repository.js";
import { cutOff, NPM_PROJECT, startHub, WEIGHTS } from "../support/search-model.js";
import { openRepository, openTrusted } from "../support/workspace.js";

const FILES = { "tokenizer.json": "{}", "tokenizer_config.json": "{}", [WEIGHTS]: Buffer.alloc(100_000, 1) };

function useStateFolder(files = {}) {
  const state = makeFolder(files);
  vi.stubEnv("XDG_STATE_HOME", state.root);
  return state;
}

test("a download follows HF_ENDPOINT, with its path, and a redirect", async () => {
  const hub = await startHub(FILES);
  vi.stubEnv("HF_ENDPOINT", `${hub.url}/mirror/`);
  expect((await download("some/model", WEIGHTS)).equals(FILES[WEIGHTS])).toBe(true);
  expect(hub.requests).toEqual([`/mirror/some/model/resolve/main/${WEIGHTS}`, "/stored"]);
});

test.each([
  ["is cut off", "some/model", cutOff, /download of .* failed/],
  ["is corrupt", "some/model", (response, bytes) => response.end(Buffer.alloc(bytes.length)), /checksum/],
  ["meets a server's error", "some/model", (response) => response.writeHead(503).flushHeaders(), /HTTP 503/],
  ["is vast", "some/model", (response) => response.setHeader("content-length", 2 ** 32).flushHeaders(), /larger than/],
  ["is refused", "private/model", undefined, /does not offer a model private\/model/],
])("a download that %s says so, and leaves nothing", async (_, name, sendWeights, message) => {
  const state = useStateFolder();
  vi.stubEnv("HF_ENDPOINT", (await startHub(FILES, sendWeights)).url);
  await expect(installModel(modelSource(state.root, name))).rejects.toThrow(message);
  expect(readdirSync(state.path("toolcrib/search-model"))).toEqual([]);
});

test("a folder or a name that is no model is refused with the reason", async () => {
  const { root } = useStateFolder({ "half/tokenizer.json": "{}" });
  await expect(installModel(modelSource(root, "half"))).rejects.toThrow(/half has no tokenizer_config.json/);
  for (const given of ["./missing", "../a/b", "a/b?c", "half/tokenizer.json/x", ""])
    expect(() => modelSource(root, given)).toThrow(/neither a folder nor a model's name/);
  expect(modelSource(root, undefined).name).toBe(DEFAULT_MODEL);
});

test("with a damaged record, search goes by words, doctor says so, and remove clears it", async () => {
  const state = useStateFolder({ "toolcrib/search-model/installed.json": '{"na' });
  const { ok, root } = await openRepository();
  expect((await ok("tools.search", { query: "rename a file" })).tools[0].name).toBe("fs.move");
  expect(await checkSearch([])).toMatchObject([{ status: "warning", message: expect.stringMatching(/is damaged/) }]);
  expect((await toolcrib(root, ["model", "remove"])).stdout).toMatch(/^Removed/);
  expect(state.exists("toolcrib/search-model")).toBe(false);
});

test("doctor suggests the model for a large catalog only", async () => {
  const { tools } = readBuiltinManifest();
  expect(await checkSearch(tools)).toEqual([]);
  expect(await checkSearch([...tools, ...tools])).toMatchObject([{ fix: expect.stringMatching(/model install/) }]);
});

test("in an npm project, everyday requests find tools that can do them", async () => {
  const { ok } = await openTrusted(NPM_PROJECT);
  const find = async (query) => (await ok("tools.search", { query, limit: 3 })).tools;
  const adding = await find("add a dependency");
  expect(adding[0].name).toBe("shell.run");
  expect(adding.filter(({ available }) => !available)).toEqual([]);
  expect((await find("run a single test")).map(({ name }) => name).sort()).toEqual(["run.test", "shell.run", "verify"]);
});

test("an unavailable tool ranks below its available twin, unless it is asked for by name", async () => {
  const tool = (name, needs) => `name: ${name}\ndescription: Polish the gizmos.\neffect: read\nrun: [echo]\n${needs}`;
  const { ok } = await openTrusted({
    ".toolcrib/tools/a.yaml": tool("aa.polish", "needs: { env: [GIZMO_TOKEN] }"),
    ".toolcrib/tools/b.yaml": tool("bb.polish", ""),
  });
  const find = async (query) => (await ok("tools.search", { query, limit: 2 })).tools.map(({ name }) => name);
  expect(await find("polish gizmos")).toEqual(["bb.polish", "aa.polish"]);
  expect((await find("aa.polish"))[0]).toBe("aa.polish");
});
