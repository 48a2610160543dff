import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect, onTestFinished, test } from "vitest";
import { sha256 } from "../../src/base/hash.js";
import { Locks } from "../../src/store/locks.js";
import { createStore } from "../../src/store/store.js";
import { PROJECT } from "../support/command.js";
import { answersIn, restore } from "../support/released-store.mjs";
import { makeFolder } from "../support/repository.js";

const RELEASED = join(PROJECT, "test/released");

function copyOf(release) {
  const { root } = makeFolder();
  cpSync(join(release, "state"), root, { recursive: true });
  return root;
}

/** The rows as the release left them, before any migration. */
function rowsOf(release, table) {
  const db = new DatabaseSync(join(copyOf(release), "store.db"));
  onTestFinished(() => db.close());
  const rows = db.prepare(`select * from ${table}`).all();
  expect(rows.length, table).toBeGreaterThan(1);
  return rows;
}

/** Fields of the console's own replies that are made for its page, and are no record. What a grant would cover is checked below. */
const REWORDED = ["scopes", "covers", "diff"];

describe.each(readdirSync(RELEASED).filter((name) => /^\d/.test(name)))("the store of %s", (version) => {
  const release = join(RELEASED, version);

  test("gives every record back through the public API", async () => {
    const [sample, ...recorded] = readFileSync(join(release, "answers.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) =>
        JSON.parse(line, (key, value) =>
          REWORDED.includes(key) && line.includes('"question":"/console/') ? undefined : value,
        ),
      );
    const { root } = makeFolder();
    restore(release, root);
    const questions = recorded.map(({ question }) => question);
    const answers = await answersIn(root, sample, questions);
    expect(questions.map((question, index) => ({ question, answer: answers[index] }))).toMatchObject(recorded);

    const told = JSON.stringify(recorded);
    for (const table of ["tasks", "notes", "traces", "approvals", "artifacts", "outcomes", "tokens"])
      for (const { id, traceId, name } of rowsOf(release, table)) expect(told).toContain(`${id ?? traceId ?? name}"`);
  });

  test("keeps what no call shows whole: tasks, requests, stamps and the bytes of artifacts", async () => {
    const folder = copyOf(release);
    const locks = new Locks(folder);
    const store = createStore(folder, locks);
    onTestFinished(() => store.close().finally(() => locks.close()));
    for (const { machine: _machine, machineName: _name, ...task } of rowsOf(release, "tasks"))
      expect(await store.tasks.get(task.id)).toMatchObject(task);
    for (const { id, standing } of rowsOf(release, "approvals"))
      expect((await store.approvals.get(id)).standing).toEqual(JSON.parse(standing));
    for (const { ...stamp } of rowsOf(release, "stamps"))
      expect(await store.stamps.latest({ id: stamp.id })).toMatchObject(stamp);
    for (const { id, hash } of rowsOf(release, "artifacts"))
      expect(sha256(readFileSync(await store.artifacts.fileOf(await store.artifacts.find(id, null))))).toBe(hash);
  });
});
