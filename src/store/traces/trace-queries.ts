import type { Trace, TraceDetail, TraceFilter } from "../records.js";
import type { Database, Tables } from "../tables.js";
import { fitsFilter } from "./tool-filter.js";
import { detailOf } from "./trace-detail.js";

/** Sorts after every character of an id, which turns "starts with" into a range that an index serves. */
const MAX_CHARACTER = "\u{10ffff}";
const MAX_PER_TOOL_QUERIES = 50;

const withoutOwner = ({ owner: _owner, ...trace }: Tables["traces"]): Trace => trace;

/** Queries the newest traces that match the filter. `tool` is one name, or a list of names. */
function newest(db: Database, { status, task, parent, before, limit }: TraceFilter, tool?: string | string[]) {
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
  if (Array.isArray(tool)) query = query.where("tool", "in", tool);
  if (parent === null) query = query.where("parent", "is", null);
  if (before)
    query = query.where((eb) => eb(eb.refTuple("startedAt", "id"), "<", eb.tuple(before.startedAt, before.id)));
  return query.orderBy("startedAt", "desc").orderBy("id", "desc").limit(limit).execute();
}

/** Lists the names of all traced tools. It jumps through the index from name to name, where `distinct` would read it all. */
async function tracedTools(db: Database): Promise<string[]> {
  const firstName = db.selectFrom("traces").select(({ fn }) => fn.min<string | null>("traces.tool").as("tool"));
  const rows = await db
    .withRecursive("names(tool)", (query) =>
      firstName.unionAll(
        query
          .selectFrom("names")
          .select((eb) =>
            eb
              .selectFrom("traces")
              .select(({ fn }) => fn.min<string | null>("traces.tool").as("tool"))
              .whereRef("traces.tool", ">", "names.tool")
              .as("tool"),
          )
          .where("names.tool", "is not", null),
      ),
    )
    .selectFrom("names")
    .select("tool")
    .execute();
  return rows.flatMap(({ tool }) => tool || []);
}

export async function listTraces(db: Database, filter: TraceFilter): Promise<Trace[]> {
  const { tool: wanted } = filter;
  if (!wanted || wanted === "*") return (await newest(db, filter)).map(withoutOwner);
  const names = (await tracedTools(db)).filter((name) => fitsFilter(name, wanted));
  // Query each tool separately and merge. One query for several names would have to sort all their traces by time.
  const tools = names.length > MAX_PER_TOOL_QUERIES ? [names] : names;
  return (await Promise.all(tools.map((tool) => newest(db, filter, tool))))
    .flat()
    .sort((a, b) => b.startedAt - a.startedAt || (a.id < b.id ? 1 : -1))
    .slice(0, filter.limit)
    .map(withoutOwner);
}

export async function findTrace(db: Database, id: string): Promise<TraceDetail | undefined> {
  const [row, another] = await db
    .selectFrom("traces")
    .selectAll()
    .where("id", ">=", id)
    .where("id", "<", id + MAX_CHARACTER)
    .limit(2)
    .execute();
  return row && !another ? detailOf(db, withoutOwner(row)) : undefined;
}
