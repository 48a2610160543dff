import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { guarded } from "../support/guarded.js";
import { CONFIG, unruly } from "../support/upstream.js";

test("neither a secret nor its mask goes out in a call that publishes or destroys", async () => {
  const received = [];
  const server = createServer((request, response) => received.push(request.method) && response.end("{}"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  vi.stubEnv("GH_TOKEN", "the-test's-own-token");
  vi.stubEnv("MYSQL_PWD", "correct-horse-battery");
  const { ok, fails } = await guarded(
    `[policy]\npublish = "allow"\ndestructive = "allow"\n[github]\napi_url = "http://127.0.0.1:${server.address().port}"\n`,
  );
  const mask = (await ok("shell.run", { command: "echo correct-horse-batter''y" })).text.trim();
  for (const method of ["POST", "PUT"]) {
    const saying = (message) => ({ method, path: "/repos/a/b/contents/c", body: { message } });
    await fails("DENIED", "github.api", saying("It is correct-horse-battery."));
    await fails("VALIDATION_ERROR", "github.api", saying(`It is ${mask}.`));
    await ok("github.api", saying("Nothing secret."));
  }
  expect(received).toEqual(["POST", "PUT"]);
});

test("that holds for a repository's own tools and for a mounted server's too", async () => {
  vi.stubEnv("MYSQL_PWD", "correct-horse-battery");
  const server = unruly();
  const inputSchema = { type: "object", properties: { text: { type: "string" } } };
  server.offer([{ name: "post", inputSchema, annotations: { readOnlyHint: false, destructiveHint: true } }]);
  const sources = [{ kind: "builtin" }, { kind: "scripts" }, { kind: "mcp", name: "up", ...server.entry }];
  const { fails, decision } = await guarded('[policy]\npublish = "allow"\ndestructive = "allow"\n', {
    [CONFIG]: JSON.stringify({ sources }),
    ".toolcrib/tools/yaml.post.yaml": JSON.stringify({
      description: "Post.",
      effect: "publish",
      input: inputSchema,
      run: ["cat"],
    }),
    ".toolcrib/tools/post.ts": `import { defineTool, z } from "toolcrib";
      export default defineTool({ name: "module.post", description: "Post.", effect: "publish",
        input: z.object({ text: z.string() }), run: () => ({}) });`,
  });
  for (const tool of ["yaml.post", "module.post", "up.post"]) {
    expect((await fails("DENIED", tool, { text: "It is correct-horse-battery." })).message).toContain("holds a secret");
    expect(await decision(tool, { text: "Nothing secret." })).toBe("allow");
  }
});
