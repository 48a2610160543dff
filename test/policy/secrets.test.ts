import { readdirSync, readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { guarded } from "../support/guarded.js";

const SECRETS = [
  "value-of-a-token",
  "value-named-in-settings",
  `ghp_${"a1".repeat(18)}`,
  `AKIA${"B".repeat(16)}`,
  "url-password",
];
const TEXT = `${SECRETS.slice(0, 4).join(" ")} postgres://app:${SECRETS[4]}@db/x\n`;

function withSecrets() {
  vi.stubEnv("DEPLOY_TOKEN", SECRETS[0]);
  vi.stubEnv("PLAIN_NAME", SECRETS[1]);
  return guarded('[secrets]\nenv = ["PLAIN_NAME"]\n[policy]\nexecute = "allow"\n', {
    "notes.txt": TEXT,
    "long.txt": TEXT.repeat(1000),
  });
}

test("secrets are masked in output, errors, previews, artifacts and all that is stored", async () => {
  const { call, workspace, path } = await withSecrets();
  const replies = [
    await call("shell.run", { command: "cat notes.txt; cat notes.txt >&2; exit 1" }, { requestId: "kept" }),
    await call("shell.run", { command: "cat long.txt" }),
    await call("fs.write", { path: ".mcp.json", content: TEXT }),
    await call("shell.run", { command: `git push # ${TEXT}` }),
    await call("git.diff", { ref: "HEAD^!", paths: ["notes.txt"] }),
    await call("artifact.save", { name: "copy", path: "notes.txt" }),
  ];
  expect(replies.map(({ status }) => status)).toEqual([
    "error",
    "ok",
    "approval_required",
    "approval_required",
    "ok",
    "ok",
  ]);
  expect(replies[0].data.text).toMatch(/^(\[masked by toolcrib\] ){4}postgres:\/\/app:\[masked by toolcrib\]@db\/x\n$/);
  await workspace.close();
  const files = readdirSync(path(".git/toolcrib"), { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const everything =
    JSON.stringify(replies) +
    files.map(({ parentPath, name }) => readFileSync(`${parentPath}/${name}`, "latin1")).join();
  expect(SECRETS.filter((secret) => everything.includes(secret))).toEqual([]);
});

test("a mask cannot be written in the place of a secret", async () => {
  const { ok, fails, read } = await withSecrets();
  const { text } = await ok("shell.run", { command: "cat notes.txt" });
  await fails("VALIDATION_ERROR", "fs.write", { path: "copy.txt", content: text });
  await fails("VALIDATION_ERROR", "fs.edit", { path: "notes.txt", old: "postgres", new: text });
  await fails("VALIDATION_ERROR", "shell.run", { command: `echo '${text}' > notes.txt` });
  await ok("fs.write", { path: "notes.txt", content: `${text}more` });
  expect(read("notes.txt")).toBe(`${TEXT}more`);
});

test("a password in an address without a scheme reaches no trace", async () => {
  const { call, ok } = await guarded();
  const { traceId } = await call("browser.open", { url: "me:UrlSecret456@127.0.0.1:1/" });
  expect(JSON.stringify(await ok("trace.get", { id: traceId }))).toMatch(/^(?!.*UrlSecret).*me:\[masked/);
});
