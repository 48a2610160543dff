import { expect, test, vi } from "vitest";
import { schemaFault } from "../../src/catalog/schema/schema-faults.js";
import { signatureOf } from "../../src/catalog/schema/signature.js";
import { recordingServer, withApi } from "../support/api.js";
import { hasGitea, startGitea } from "../support/gitea.js";
import { guarded } from "../support/guarded.js";
import { publishedSchemaFile } from "../support/services/schemas.js";

test.runIf(hasGitea)("a real Gitea is mounted, searched, and changed only after a person's yes", async () => {
  const gitea = await startGitea();
  vi.stubEnv("GITEA_TOKEN", gitea.token);
  const api = {
    name: "git",
    spec: `${gitea.url}/swagger.v1.json`,
    headers: { Authorization: `token \${GITEA_TOKEN}` },
  };
  const { ok, fails, asks, answer, tools, recorded, write } = await withApi(api);
  expect(recorded.stderr).toBe("");
  expect(tools().length).toBeGreaterThan(450);
  const approved = async (tool, input) => {
    await answer(await asks(tool, input));
    return ok(tool, input);
  };
  const place = { owner: "owner", repo: "shop" };
  await approved("git.createCurrentUserRepo", { body: { name: "shop", auto_init: true } });

  const first = async (query) => (await ok("tools.search", { query })).tools[0];
  expect(await first("open a bug report")).toMatchObject({ name: "git.issueCreateIssue", available: true });
  expect(await first("github issue")).toMatchObject({ name: expect.stringMatching(/^github\./), available: false });
  expect(await first("sentry errors")).toMatchObject({ name: expect.stringMatching(/^sentry\./), available: false });
  const report = { ...place, body: { title: "Totals are off by a cent" }, pick: ["number"] };
  const request = await asks("git.issueCreateIssue", report);
  expect(await gitea.get("/repos/owner/shop/issues")).toEqual([]);
  await answer(request);
  expect(await ok("git.issueCreateIssue", report)).toMatchObject({ status: 201, body: { number: 1 } });
  expect(await gitea.get("/repos/owner/shop/issues")).toMatchObject([{ title: "Totals are off by a cent" }]);

  await approved("git.issueCreateIssue", { ...place, body: { title: "Second" } });
  const page = await ok("git.issueListIssues", { ...place, limit: 1, pick: ["number"] });
  expect([page.total, page.body, (await ok("git.issueListIssues", page.next)).body]).toEqual([
    2,
    [{ number: 2 }],
    [{ number: 1 }],
  ]);

  write("log.txt", "It failed.");
  await approved("git.issueCreateIssueAttachment", { ...place, index: 1, body: { attachment: { path: "log.txt" } } });
  expect(await gitea.get("/repos/owner/shop/issues/1/assets")).toMatchObject([{ name: "log.txt", size: 10 }]);
  await approved("git.repoCreateFile", { ...place, filepath: "docs/a b.md", body: { content: btoa("# A") } });
  expect((await ok("git.repoGetRawFile", { ...place, filepath: "docs/a b.md" })).body).toBe("# A");
  expect(await ok("git.repoGetArchive", { ...place, archive: "main.zip" })).toHaveProperty("artifactId");
  await fails("NOT_FOUND", "git.issueGetIssue", { ...place, index: 9 });
  expect(await approved("git.repoDelete", place)).toEqual({ status: 204, body: null });
});

test.for(["api.github.com.json", "sentry.openapi.json"])(
  "every operation of %s becomes a tool, and steering does not grow",
  async (name, { skip }) => {
    const spec = publishedSchemaFile(name) ?? skip();
    const { url } = await recordingServer();
    const { tools, recorded, workspace } = await withApi({ spec, url });
    const { paths } = (await import(spec, { with: { type: "json" } })).default;
    const operations = Object.values(paths).flatMap((item) => Object.values(item).filter((each) => each.operationId));
    expect([tools().length, recorded.stderr]).toEqual([operations.length, ""]);
    expect(tools().filter(({ inputSchema }) => schemaFault(inputSchema, inputSchema, true))).toEqual([]);
    expect(Math.max(...tools().map((tool) => signatureOf(tool).length))).toBeLessThanOrEqual(600);
    const toolsPart = (steering) => steering.replace(/^(Uncommitted|No uncommitted).*$/m, "").length;
    const plain = await (await guarded()).workspace.getSteering();
    expect(toolsPart(await workspace.getSteering()) - toolsPart(plain)).toBeLessThan(20);
  },
);
