// Search with the real model. The tests share one state folder: the first installs the model, and the last removes it.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { installedModel, modelHome } from "../../src/catalog/embeddings/installed.js";
import { withVectorCache } from "../../src/catalog/embeddings/vector-cache.js";
import { isRunning, toolcrib } from "../support/command.js";
import { companyNetwork } from "../support/company-network.js";
import { connect } from "../support/mcp.js";
import { makeFolder, makeRepository } from "../support/repository.js";
import { cutOff, filesOf, NPM_PROJECT, realModel, startHub, WEIGHTS } from "../support/search-model.js";
import { openRepository, openTrusted } from "../support/workspace.js";

const MODEL = realModel("search with the real model");
/** On a busy machine the model can start so slowly that the first searches go by words alone. */
const SLOW = { timeout: 150_000, interval: 250 };
const TRUSTED = { env: { TOOLCRIB_TRUST: "1" } };

const toolFile = (name, description) => ({
  [`.toolcrib/tools/${name}.yaml`]: JSON.stringify({ name, description, effect: "read", run: ["echo"] }),
});
const FORECAST = toolFile("meteo.forecast", "Get the weather forecast for a city.");
/** A request for that tool that has none of its words, nor a close relative of one. */
const BY_MEANING = "will it drizzle in Oslo";

const namesFound = async (ok, query, limit = 3) =>
  (await ok("tools.search", { query, limit })).tools.map(({ name }) => name);
const firstFound = async (ok, query) => (await namesFound(ok, query))[0];
const queued = () => withVectorCache(installedModel(), (cache) => cache.countQueued());

async function doctorSays(root) {
  const { findings } = JSON.parse((await toolcrib(root, ["doctor", "--json"])).stdout);
  return findings.find(({ subject }) => subject === "search");
}

/** The ids of the child processes of `parent` that run the model. */
const workersOf = (parent) =>
  execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="], { encoding: "utf8" })
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([, ppid, ...args]) => Number(ppid) === parent && /search-worker/.test(args.join(" ")))
    .map(([pid]) => Number(pid));

describe.skipIf(!MODEL)("with the model", { timeout: 480_000 }, () => {
  let repository: ReturnType<typeof makeRepository>;
  const install = (args = [MODEL], env = {}) => toolcrib(repository.root, ["model", "install", ...args], { env });
  const firstByCommand = async (root, query) =>
    JSON.parse((await toolcrib(root, ["search", "--json", query], TRUSTED)).stdout).tools[0]?.name;

  beforeAll(() => {
    repository = makeRepository(FORECAST);
  });

  test("a download through a proxy turns it on, also in a portal that is already open", async () => {
    const { ok } = await openTrusted(FORECAST);
    expect((await namesFound(ok, BY_MEANING))[0]).not.toBe("meteo.forecast");

    const { proxy, certificate, seen } = await companyNetwork((await startHub(filesOf(MODEL))).url);
    const untrusting = { HF_ENDPOINT: "https://service.invalid", ...proxy };
    expect(await install([], untrusting)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/NODE_EXTRA_CA_CERTS/),
    });
    const env = { ...untrusting, ...certificate };
    expect(await install([], env)).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Installed Xenova/) });
    expect(new Set(seen)).toEqual(new Set(["CONNECT service.invalid:443"]));

    await expect.poll(queued, SLOW).toBe(0);
    await expect.poll(() => firstByCommand(repository.root, BY_MEANING), SLOW).toBe("meteo.forecast");
    await expect.poll(() => firstFound(ok, BY_MEANING), SLOW).toBe("meteo.forecast");
    expect(await doctorSays(repository.root)).toMatchObject({
      message: expect.stringMatching(/Every tool is indexed/),
    });
  });

  test("everyday requests, exact names, and requests that fit nothing", async () => {
    const { ok } = await openTrusted(NPM_PROJECT);
    await expect.poll(() => firstFound(ok, "add a dependency"), SLOW).toBe("shell.run");
    const adding = (await ok("tools.search", { query: "add a dependency", limit: 3 })).tools;

    expect(adding.filter(({ available }) => !available)).toEqual([]);
    const testing = await namesFound(ok, "run a single test");
    expect(testing.sort()).toEqual(["run.test", "shell.run", "verify"]);
    for (const name of ["fs.read", "verify", "github", "task.pr", "linear.update", "run.dev"])
      expect((await namesFound(ok, name))[0]).toBe(name);
    for (const query of ["zzzqqq", "?", "banana smoothie", "who won the football match in 1966"])
      expect(await namesFound(ok, query), query).toEqual([]);
  });

  test("among an API's operations, the name under which it is mounted does not hide the right one", async () => {
    const operations = {
      issueCreateIssue: "Create an issue. Of a deadline only the date is used, and the time of day is ignored.",
      issueListIssues: "List a repository's issues.",
      issueEditIssue: "Edit an issue.",
      repoCreateTag: "Create a tag.",
    };
    const files = Object.entries(operations).map(([id, description]) => toolFile(`git.${id}`, description));
    const { ok } = await openTrusted(Object.assign({}, ...files));
    await expect.poll(() => firstFound(ok, "open a bug report"), SLOW).toBe("git.issueCreateIssue");
  });

  test("a note that was just saved, and a skill, are found by meaning", async () => {
    const skill = "---\ndescription: What to do when production is down.\n---\n";
    const { ok } = await openRepository({ ".agents/skills/incident/SKILL.md": skill });
    const texts = ["Amounts are kept as integer cents.", "Sessions expire after a day.", "The logo is teal."];
    for (const text of texts) await ok("context.save", { text, scope: "repo" });
    await expect
      .poll(async () => (await ok("context.search", { query: "how do we represent money" })).notes[0]?.text, SLOW)
      .toBe(texts[0]);
    await expect
      .poll(async () => (await ok("tools.search", { query: "the site has an outage" })).skills?.[0].name, SLOW)
      .toBe("incident");
  });

  test("many new tools are indexed after a one-shot command, and the others stay found meanwhile", async () => {
    const more = Array.from({ length: 30 }, (_, number) => toolFile(`shop.shelf${number}`, `Count shelf ${number}.`));
    const { root } = makeRepository(Object.assign(toolFile("air.book", "Reserve a flight."), FORECAST, ...more));
    expect(await firstByCommand(root, BY_MEANING)).toBe("meteo.forecast");
    await expect.poll(queued, SLOW).toBe(0);
    expect(await doctorSays(root)).toMatchObject({ message: expect.stringMatching(/Every tool is indexed/) });
    await expect.poll(() => firstByCommand(root, "I want a plane ticket to Lisbon"), SLOW).toBe("air.book");
  });

  test("manifest has new tools indexed", async () => {
    const { root } = makeRepository(toolFile("oven.heat", "Heat the oven."));
    expect((await toolcrib(root, ["manifest"], TRUSTED)).code).toBe(0);
    await expect.poll(queued, SLOW).toBe(0);
    expect(await doctorSays(root)).toMatchObject({ message: expect.stringMatching(/Every tool is indexed/) });
  });

  test("the worker ends with a portal that is killed, and a portal outlives its worker", async () => {
    for (const victim of ["portal", "worker"]) {
      const { call, transport } = await connect(repository.root, TRUSTED);
      const first = async () => (await call("tools.search", { query: BY_MEANING })).data.tools[0]?.name;
      await expect.poll(first, SLOW).toBe("meteo.forecast");
      const [worker] = workersOf(transport.pid);
      process.kill(victim === "portal" ? transport.pid : worker, "SIGKILL");
      await expect.poll(() => isRunning(worker)).toBe(false);
      if (victim === "worker")
        expect((await call("tools.search", { query: "rename a file" })).data.tools[0].name).toBe("fs.move");
    }
  });

  test("a failed installation leaves the earlier model as it was", async () => {
    const before = installedModel();
    const hub = await startHub(filesOf(MODEL), cutOff);
    const folder = makeFolder({ ...filesOf(MODEL), [WEIGHTS]: "<html>Please log in</html>" });
    expect(await install([], { HF_ENDPOINT: hub.url })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/download of .* failed/),
    });
    expect((await install([folder.root])).stderr).toMatch(/is not a usable model/);
    expect(installedModel()).toEqual(before);
    await expect.poll(() => firstByCommand(repository.root, BY_MEANING), SLOW).toBe("meteo.forecast");
  });

  test.each([
    ["model", ({ folder }) => join(folder, "model.onnx"), 10_000_000],
    ["cache", ({ cache }) => cache, 0],
  ])("with a damaged %s, search goes by words, and installing again mends it", async (_, pathOf, offset) => {
    const path = join(modelHome(), pathOf(installedModel()));
    writeFileSync(path, readFileSync(path).fill(7, offset, offset + 20_000));
    for (const suffix of ["-wal", "-shm"]) rmSync(path + suffix, { force: true });
    expect(await firstByCommand(repository.root, "rename a file")).toBe("fs.move");
    expect(await firstByCommand(repository.root, BY_MEANING)).not.toBe("meteo.forecast");
    expect(await doctorSays(repository.root)).toMatchObject({
      status: "warning",
      message: expect.stringMatching(/damaged/),
    });
    expect((await install()).code).toBe(0);
    await expect.poll(() => firstByCommand(repository.root, BY_MEANING), SLOW).toBe("meteo.forecast");
    await expect.poll(queued, SLOW).toBe(0);
  });

  test("removing it turns it off in an open portal, and ends the worker", async () => {
    const { ok } = await openTrusted(FORECAST);
    await expect.poll(() => firstFound(ok, BY_MEANING), SLOW).toBe("meteo.forecast");
    expect((await toolcrib(repository.root, ["model", "remove"])).code).toBe(0);
    expect((await namesFound(ok, BY_MEANING))[0]).not.toBe("meteo.forecast");
    await expect.poll(() => workersOf(process.pid)).toEqual([]);
  });
});
