import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { toolcrib } from "../support/command.js";
import { makeRepository } from "../support/repository.js";
import { open, openRepository } from "../support/workspace.js";

const STORE = ".git/toolcrib/store.db";

function query(path, sql) {
  const db = new DatabaseSync(path);
  try {
    return db.prepare(sql).all();
  } finally {
    db.close();
  }
}

test("a store from a newer release is refused and not touched", async () => {
  const repository = makeRepository();
  await toolcrib(repository.root, ["call", "fs.list"]);
  // With no statement left to collect, the file is closed, and its log folded in, at once.
  const newer = new DatabaseSync(repository.path(STORE));
  newer.exec("pragma user_version = 999");
  newer.close();
  const before = repository.bytes(STORE);
  const { fails, workspace } = await open(repository.root);
  expect((await fails("CONFIG_ERROR", "fs.write", { path: "a", content: "" })).message).toContain("newer toolcrib");
  await fails("CONFIG_ERROR", "fs.list");
  await workspace.close();
  expect([repository.bytes(STORE).equals(before), repository.exists("a")]).toEqual([true, false]);
});

test("with a damaged store, reads go on and changes are refused", async () => {
  const { ok, fails, write, exists } = await openRepository({ a: "1" });
  write(STORE, "this is not a database, and long enough to be looked at");
  await ok("fs.read", { path: "a" });
  expect((await fails("UNAVAILABLE", "fs.write", { path: "b", content: "" })).message).toContain("store.db");
  expect(exists("b")).toBe(false);
});

test("a process that holds the write lock delays changes, but no read", async () => {
  const { ok, path, exists } = await openRepository({ a: "1" });
  await ok("trace.list");
  const rival = new DatabaseSync(path(STORE), { timeout: 5000 });
  rival.exec("begin immediate");
  const writing = ok("fs.write", { path: "b", content: "" });
  await ok("fs.read", { path: "a" });
  expect(exists("b")).toBe(false);
  rival.close();
  await writing;
});

test("the file is sound, and in WAL mode", async () => {
  const { ok, path } = await openRepository();
  await ok("fs.write", { path: "a", content: "" });
  const pragma = (name) => Object.values(query(path(STORE), `pragma ${name}`)[0]);
  expect([pragma("integrity_check"), pragma("journal_mode")]).toEqual([["ok"], ["wal"]]);
});
