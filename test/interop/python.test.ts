import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { run } from "../support/command.js";
import { rule } from "../support/guarded.js";
import { bearer, createToken, serveHttp } from "../support/http.js";
import { installed } from "../support/interop.js";
import { makeRepository } from "../support/repository.js";

const python = installed("python/bin/python", "the Python client, and the check of the OpenAPI document");
const CLIENT = fileURLToPath(new URL("client.py", import.meta.url));

describe.skipIf(!python)("from Python", () => {
  let server: Awaited<ReturnType<typeof serveHttp>>;
  let tokens: Record<string, string>;
  beforeAll(async () => {
    const { root } = makeRepository({ "ai-workspace.toml": rule("ask", "touch") });
    server = await serveHttp(root, { TOOLCRIB_TRUST: "1" });
    tokens = { agent: await createToken(root, "bot"), approver: await createToken(root, "ana", { approver: true }) };
  });
  afterAll(() => server.stop());

  test.each([
    ["auto", "agent", "2026-07-28", "approval_required"],
    ["auto", "approver", "2026-07-28", "ok"],
    ["legacy", "agent", "2025-11-25", "approval_required"],
    ["legacy", "approver", "2025-11-25", "ok"],
  ])("the official client works in mode %s, as an %s", async (mode, role, protocol, guarded) => {
    const { stdout, stderr } = await run(python, [CLIENT, `${server.url}/mcp`, mode], {
      env: { PORTAL_TOKEN: tokens[role] },
    });
    expect(stderr).toBe("");
    expect(JSON.parse(stdout)).toMatchObject({
      protocol,
      tools: ["get_steering", "call"],
      steering: expect.stringContaining("fs.read {"),
      write: { status: "ok" },
      read: { status: "ok", isError: false, text: expect.stringContaining(`héllo ${mode}`) },
      missing: { status: "error", isError: true },
      guarded: { status: guarded },
    });
  });

  test("the document is valid OpenAPI 3.1", async () => {
    const stdin = await (await fetch(`${server.url}/openapi.json`, { headers: bearer(tokens.agent) })).text();
    const checked = await run(python, ["-m", "openapi_spec_validator", "--schema", "3.1", "-"], { stdin });
    expect(checked).toMatchObject({ code: 0, stdout: "stdin: OK\n" });
  });
});
