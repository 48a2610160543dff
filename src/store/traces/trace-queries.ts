import type { Trace, TraceFilter } from "../records.js";
import type { Database, Tables } from "../tables.js";

/** Sorts after every character of a name or id, which turns "starts with" into a range that an index serves. */
const MAX_CHARACTER = "\u{10ffff}";
const MAX_PER_TOOL_QUERIES = 50;

const withoutOwner = ({ owner: _owner, ...trace }: Tables["traces"]): Trace => trace;

/** Queries the newest traces that match the filter. `tool` is one name, or a range of names as `[from, to]`. */
function newest(db: Database, { status, task, parent, before, limit }: TraceFilter, tool?: string | [string, string]) {
  // SQLite cannot tell which filter is the most selective. So the filters are listed likeliest first, and all but the
  // first that is set get a cast, which keeps SQLite from using their indexes.
  const wanted = [
    ["parent", parent],
    ["task", task],
    ["status", status !== "ok" && status],
    ["tool", typeof tool === "string" && tool],
    ["status", status === "ok" && status],
  ] as const;
  let query = db.selectFrom("traces").selectAll();
  const first = wanted.findIndex(([, value]) => value);
  for (const [index, [column, value]] of wanted.entries()) {
    if (value)
      query = query.where((eb) => eb(index === first ? eb.ref(column) : eb.cast<string>(column, "text"), "=", value));
  }
  if (Array.isArray(tool)) query = query.where("tool", ">=", tool[0]).where("tool", "<", tool[1]);
  if (parent === null) query = query.where("parent", "is", null);
  if (before)
    query = query.where((eb) => eb(eb.refTuple("startedAt", "id"), "<", eb.tuple(before.startedAt, before.id)));
  return query.orderBy("startedAt", "desc").orderBy("id", "desc").limit(limit).execute();
}

/**
 * Lists the traced tool names that start with `prefix`, with one index lookup each. Undefined if there are too many.
 */
async function toolsWithPrefix(db: Database, prefix: string): Promise<string[] | undefined> {
  const tools: string[] = [];
  while (tools.length < MAX_PER_TOOL_QUERIES) {
    const next = await db
      .selectFrom("traces")
      .select("tool")
      .where("tool", tools.length > 0 ? ">" : ">=", tools.at(-1) ?? prefix)
      .where("tool", "<", prefix + MAX_CHARACTER)
      .orderBy("tool")
      .limit(1)
      .executeTakeFirst();
    if (!next) return tools;
    tools.push(next.tool);
  }
  return undefined;
}

export async function listTraces(db: Database, filter: TraceFilter): Promise<Trace[]> {
  const prefix = filter.tool?.endsWith("*") ? filter.tool.slice(0, -1) : undefined;
  if (!prefix) return (await newest(db, filter, prefix ?? filter.tool)).map(withoutOwner);
  // Query each tool separately and merge. One query for a range of names would have to sort all their traces by time.
  const tools = (await toolsWithPrefix(db, prefix)) ?? [[prefix, prefix + MAX_CHARACTER] satisfies [string, string]];
  return (await Promise.all(tools.map((tool) => newest(db, filter, tool))))
    .flat()
    .sort((a, b) => b.startedAt - a.startedAt || (a.id < b.id ? 1 : -1))
    .slice(0, filter.limit)
    .map(withoutOwner);
}

export async function findTrace(db: Database, id: string): Promise<Trace | undefined> {
  const [row, another] = await db
    .selectFrom("traces")
    .selectAll()
    .where("id", ">=", id)
    .where("id", "<", id + MAX_CHARACTER)
    .limit(2)
    .execute();
  return row && !another ? withoutOwner(row) : undefined;
}
