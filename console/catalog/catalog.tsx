import type { ToolList } from "../../src/apps/http/console/wire.js";
import { useResource } from "../connection/resource.js";
import { count, plural } from "../format.js";
import { Choice, Search } from "../parts/filters.js";
import { Tag } from "../parts/labels.js";
import { Detail, List, Row, Split } from "../parts/layout.js";
import { Empty, Loaded } from "../parts/states.js";
import { href, type Route, setFilters, withQuery } from "../route.js";
import { Tool } from "./tool.js";

const CORE = { "": "Core or not", yes: "Core", no: "Found by search" };

export function Catalog({ route: { id, query } }: { route: Route }) {
  const list = useResource<ToolList>(withQuery("tools", query), { everyMs: 5000, keep: true });
  const categories = {
    "": "All categories",
    ...Object.fromEntries(list.data?.categories.map((one) => [one, one]) ?? []),
  };
  const narrow = (name: string) => (value: string) => setFilters({ [name]: value });
  const rows = ({ tools, total, problems }: ToolList) => (
    <div class="rows">
      {problems.map((problem) => (
        <p key={problem} class="notice warn small">
          {problem}
        </p>
      ))}
      {tools.map(({ name, description, core, lack }) => (
        <Row key={name} to={href("catalog", name, query)} isCurrent={name === id}>
          <span class="line">
            <strong class="mono cut grow">{name}</strong>
            {lack && (lack.isForAll ? <Tag tone="warn">unavailable</Tag> : <Tag>may need setup</Tag>)}
            {core && <Tag tone="info">core</Tag>}
          </span>
          <span class="quiet small cut">{description}</span>
        </Row>
      ))}
      {total > tools.length && <p class="loading">Search to reach the other {count(total - tools.length)}.</p>}
      {total === 0 && (
        <Empty icon="catalog" title="No tool fits">
          An agent would find none either. Try other words, or fewer filters.
        </Empty>
      )}
    </div>
  );
  return (
    <Split isOpen={id !== undefined}>
      <List
        title="Catalog"
        aside={list.data && <span class="quiet small last">{plural(list.data.total, "tool")}</span>}
      >
        <div class="filters">
          <Search label="Search tools" hint="What do you want to do?" value={query.query} onChange={narrow("query")} />
          <Choice label="Core" value={query.core} options={CORE} onChange={narrow("core")} />
          <Choice label="Category" value={query.category} options={categories} onChange={narrow("category")} />
        </div>
        <Loaded from={list}>{rows}</Loaded>
      </List>
      <Detail>
        {id ? (
          <Tool key={id} name={id} back={href("catalog", null, query)} />
        ) : (
          <Empty icon="catalog" title="Every tool that an agent can call">
            Core tools are listed in <a href={href("steering")}>steering</a>. Agents find the rest with the search that
            you have here. <kbd>/</kbd> starts one.
          </Empty>
        )}
      </Detail>
    </Split>
  );
}
