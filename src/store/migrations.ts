import { ToolError } from "../base/errors.js";
import type { Database } from "./tables.js";

/**
 * Starts a CREATE TABLE statement, with the text column `key` as primary key. `columns` lists the other columns by
 * type, separated by spaces. A name that ends in `?` may be null.
 */
function newTable(
  schema: Database["schema"],
  name: string,
  columns: Partial<Record<"text" | "integer" | "double precision", string>>,
  key = "id",
) {
  let table = schema.createTable(name).addColumn(key, "text", (column) => column.primaryKey());
  for (const type of ["text", "integer", "double precision"] as const) {
    for (const word of columns[type]?.split(" ") ?? [])
      table = table.addColumn(word.replace("?", ""), type, (column) =>
        word.endsWith("?") ? column : column.notNull(),
      );
  }
  return table;
}

/** Migration N brings a store from version N - 1 to N. Never change what a released migration does: add another. */
const MIGRATIONS: ((db: Database) => Promise<void>)[] = [
  async ({ schema }) => {
    await newTable(schema, "traces", {
      text: "tool effect? task? caller input result? status errorCode? errorMessage? artifactId?",
      "double precision": "startedAt",
    })
      .addColumn("durationMs", "integer")
      .addColumn("owner", "text")
      .execute();
    await schema.createIndex("tracesByTime").on("traces").columns(["startedAt", "id"]).execute();
    await schema.createIndex("tracesByTool").on("traces").columns(["tool", "startedAt"]).execute();
    await schema.createIndex("tracesByStatus").on("traces").columns(["status", "startedAt"]).execute();

    await schema
      .createTable("outcomes")
      .addColumn("traceId", "text", (column) => column.primaryKey())
      .addColumn("requestKey", "text", (column) => column.unique())
      .addColumn("inputHash", "text")
      .addColumn("owner", "text", (column) => column.notNull())
      .addColumn("envelope", "text")
      .addColumn("createdAt", "double precision", (column) => column.notNull())
      .execute();

    await newTable(schema, "artifacts", { text: "name", integer: "version" })
      .addColumn("kind", "text", (column) => column.notNull())
      .addColumn("task", "text", (column) => column.notNull())
      .addColumn("hash", "text", (column) => column.notNull())
      .addColumn("bytes", "integer", (column) => column.notNull())
      .addColumn("createdAt", "double precision", (column) => column.notNull())
      .addUniqueConstraint("artifactVersions", ["name", "task", "version"])
      .execute();
    await schema.createIndex("artifactsByTime").on("artifacts").columns(["kind", "createdAt"]).execute();
    await schema.createIndex("artifactsByHash").on("artifacts").column("hash").execute();

    await newTable(schema, "chores", { "double precision": "ranAt" }, "name").execute();
  },

  async ({ schema }) => {
    await schema.alterTable("traces").addColumn("approvedBy", "text").execute();
    await newTable(schema, "approvals", {
      text: "fingerprint tool effect root caller reason preview status task? standing? decidedBy? note?",
      "double precision": "createdAt expiresAt",
    }).execute();
    await schema.createIndex("approvalsByFingerprint").on("approvals").column("fingerprint").execute();
    await schema.createIndex("approvalsByStatus").on("approvals").columns(["status", "expiresAt"]).execute();
  },

  async ({ schema }) => {
    await newTable(schema, "tasks", {
      text: "title stream? target branch baseCommit path status owner? mergedCommit?",
      integer: "ownsBranch",
      "double precision": "mergedAt? createdAt",
    }).execute();
    await newTable(schema, "notes", {
      text: "scope subject title text task?",
      "double precision": "createdAt",
    }).execute();
    await newTable(schema, "stamps", {
      text: "kind tree checks summary task? artifactId",
      integer: "passed",
      "double precision": "createdAt",
    }).execute();
    await schema.createIndex("tasksByStatus").on("tasks").column("status").execute();
    await schema.createIndex("tasksByMerge").on("tasks").columns(["target", "mergedAt"]).execute();
    await schema.createIndex("notesBySubject").on("notes").columns(["scope", "subject"]).execute();
    await schema.createIndex("stampsByTree").on("stamps").column("tree").execute();
    await schema.createIndex("stampsByTask").on("stamps").columns(["task", "createdAt"]).execute();
    await schema
      .createIndex("tracesByTask")
      .on("traces")
      .columns(["task", "startedAt"])
      .where("task", "is not", null)
      .execute();
  },

  async (db) => {
    const { schema } = db;
    for (const column of ["parent", "syncedCommit", "leaseCommit"])
      await schema.alterTable("tasks").addColumn(column, "text").execute();
    await schema
      .alterTable("tasks")
      .addColumn("slug", "text", (column) => column.notNull().defaultTo(""))
      .execute();
    await schema
      .alterTable("tasks")
      .addColumn("adopted", "integer", (column) => column.notNull().defaultTo(0))
      .execute();
    await db
      .updateTable("tasks")
      .set(({ ref }) => ({ slug: ref("id") }))
      .execute();
    await schema.alterTable("stamps").addColumn("results", "text").execute();
  },

  async ({ schema }) => {
    await schema.alterTable("traces").addColumn("parent", "text").execute();
    await schema
      .createIndex("tracesByParent")
      .on("traces")
      .columns(["parent", "startedAt"])
      .where("parent", "is not", null)
      .execute();
  },

  async ({ schema }) => {
    await schema.alterTable("tasks").addColumn("pullRequest", "integer").execute();
    await schema.alterTable("tasks").addColumn("landedCommit", "text").execute();
  },

  async ({ schema }) => {
    for (const table of ["tasks", "approvals"])
      for (const column of ["machine", "machineName"])
        await schema.alterTable(table).addColumn(column, "text").execute();
    await schema.alterTable("approvals").addColumn("scope", "text").execute();
    await newTable(schema, "consoles", { text: "url machine?", "double precision": "createdAt" }).execute();
    await newTable(schema, "tokens", { text: "role" }, "name")
      .addColumn("hash", "text", (column) => column.notNull().unique())
      .addColumn("createdAt", "double precision", (column) => column.notNull())
      .execute();
    await schema
      .createTable("tallies")
      .addColumn("span", "integer", (column) => column.notNull())
      .addColumn("period", "double precision", (column) => column.notNull())
      .addColumn("tool", "text", (column) => column.notNull())
      .addColumn("band", "integer", (column) => column.notNull())
      .addColumn("calls", "integer", (column) => column.notNull())
      .addColumn("errors", "integer", (column) => column.notNull())
      .addColumn("totalMs", "double precision", (column) => column.notNull())
      .addPrimaryKeyConstraint("tallyKey", ["span", "period", "tool", "band"])
      .execute();
  },

  async ({ schema }) => {
    await schema.createIndex("notesByTime").on("notes").column("createdAt").execute();
  },
  async (db) => {
    const { schema } = db;
    await schema.alterTable("tasks").addColumn("finishedAt", "double precision").execute();
    await db.updateTable("tasks").set({ finishedAt: Date.now() }).where("status", "=", "finished").execute();
    await schema
      .alterTable("stamps")
      .addColumn("isClean", "integer", (column) => column.notNull().defaultTo(0))
      .execute();
  },

  async (db) => {
    const { schema } = db;
    for (const column of ["title", "subject", "details", "result"])
      await schema.alterTable("approvals").addColumn(column, "text").execute();
    await schema.alterTable("approvals").addColumn("decidedAt", "double precision").execute();
    await db
      .updateTable("approvals")
      .set(({ ref }) => ({ title: ref("reason"), subject: ref("fingerprint"), details: "{}" }))
      .execute();
    await schema.createIndex("approvalsByTask").on("approvals").column("task").execute();
    await newTable(schema, "messages", {
      text: "task text path? code? reviewedCommit? question? author deliveredTo?",
      integer: "line? isRemoved",
      "double precision": "createdAt deliveredAt?",
    }).execute();
    await schema.createIndex("messagesByTask").on("messages").columns(["task", "deliveredAt"]).execute();
    await newTable(schema, "questions", {
      text: "task? text options caller answer? answeredBy?",
      "double precision": "createdAt expiresAt?",
    }).execute();
    await newTable(schema, "merges", {
      text: "task result source fromCommit? toCommit? problem? approvedBy?",
      "double precision": "createdAt",
    }).execute();
    await schema.createIndex("mergesByTask").on("merges").column("task").execute();
  },

  async ({ schema }) => {
    await newTable(schema, "mergeQueue", {
      text: "target task? kind owner request progress",
      "double precision": "createdAt",
    }).execute();
    await schema.createIndex("stampsByChecks").on("stamps").columns(["checks", "createdAt"]).execute();
  },

  async ({ schema }) => {
    for (const column of ["client", "audience", "approvedBy"])
      await schema.alterTable("tokens").addColumn(column, "text").execute();
    await schema.alterTable("tokens").addColumn("expiresAt", "double precision").execute();
    await newTable(schema, "oauthClients", {
      text: "name kind redirectUris secretHash?",
      "double precision": "createdAt expiresAt?",
    }).execute();
    await newTable(
      schema,
      "oauthSecrets",
      { text: "kind token redirectUri? challenge?", "double precision": "expiresAt spentAt?" },
      "hash",
    ).execute();
  },

  async ({ schema }) => {
    await schema.alterTable("questions").addColumn("form", "text").execute();
  },
];

/** Reads and writes the schema version, which SQLite and PostgreSQL keep in different places. */
export interface Versioning {
  read(db: Database): Promise<number>;
  write(db: Database, version: number): Promise<void>;
}

/** Throws if the store's schema is from a newer toolcrib. */
export function refuseNewer(version: number): void {
  if (version <= MIGRATIONS.length) return;
  throw new ToolError(
    "CONFIG_ERROR",
    `This repository's store has version ${version}, from a newer toolcrib; this one knows up to ${MIGRATIONS.length}. It was not touched.`,
    { next: "Ask the user to upgrade toolcrib." },
  );
}

export async function migrate(db: Database, versioning: Versioning): Promise<void> {
  if ((await versioning.read(db)) === MIGRATIONS.length) return;
  await db.transaction().execute(async (transaction) => {
    // Another process may have migrated while this one waited for the write lock.
    const version = await versioning.read(transaction);
    refuseNewer(version);
    for (const migration of MIGRATIONS.slice(version)) await migration(transaction);
    await versioning.write(transaction, MIGRATIONS.length);
  });
}
