import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { guarded } from "../support/guarded.js";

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
