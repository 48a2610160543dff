import type { Artifact, ArtifactList } from "../../src/apps/http/console/wire.js";
import { useResource } from "../connection/resource.js";
import { size } from "../format.js";
import { Choice, Search, TaskChoice } from "../parts/filters.js";
import { Tag, TaskName, When } from "../parts/labels.js";
import { Detail, List, Row, Split } from "../parts/layout.js";
import { Empty, Loaded } from "../parts/states.js";
import { href, pathOf, type Route, setFilters, withQuery } from "../route.js";
import { ArtifactView } from "./artifact.js";

const KINDS = { "": "Saved", output: "Long outputs" };

export function Artifacts({ route: { id, query } }: { route: Route }) {
  const { kind, task, name = "" } = query;
  const list = useResource<ArtifactList>(withQuery("artifacts", { kind, task }), { everyMs: 1000, keep: true });
  const { data } = useResource<Artifact[]>(id && `${pathOf("artifacts", id)}/versions`, { everyMs: 1000, keep: true });
  const versions = data?.some((version) => version.id === id) ? data : [];
  const rows = ({ artifacts, hasMore }: ArtifactList) => {
    const fitting = artifacts.filter((artifact) => artifact.name.toLowerCase().includes(name.toLowerCase()));
    return (
      <div class="rows">
        {fitting.map((artifact) => (
          <Row key={artifact.id} to={href("artifacts", artifact.id, query)} isCurrent={artifact.id === versions[0]?.id}>
            <span class="line">
              <strong class="cut">{artifact.name}</strong>
              {artifact.version > 1 && <Tag>v{artifact.version}</Tag>}
              <span class="quiet small last">
                <When time={artifact.createdAt} />
              </span>
            </span>
            <span class="line quiet small">
              <span class="cut">
                <TaskName id={artifact.task} />
              </span>
              <span class="last">{size(artifact.bytes)}</span>
            </span>
          </Row>
        ))}
        {hasMore && <p class="loading">Only the newest are listed. Choose a task to see older ones.</p>}
        {fitting.length === 0 && (
          <Empty icon="artifacts" title={kind || task || name ? "None fits these filters" : "No artifacts yet"}>
            Agents keep reports, screenshots and designs here, with <code>artifact.save</code> and{" "}
            <code>design.publish</code>.
          </Empty>
        )}
      </div>
    );
  };
  return (
    <Split isOpen={id !== undefined}>
      <List title="Artifacts">
        <div class="filters">
          <Search label="Name" hint="Filter by name" value={name} onChange={(value) => setFilters({ name: value })} />
          <Choice label="Kind" value={kind} options={KINDS} onChange={(value) => setFilters({ kind: value })} />
          <TaskChoice value={task} onChange={(value) => setFilters({ task: value })} />
        </div>
        <Loaded from={list}>{rows}</Loaded>
      </List>
      <Detail>
        {id && <ArtifactView key={id} id={id} versions={versions} query={query} />}
        {!id && list.data?.artifacts[0] && (
          <Empty icon="artifacts" title="Choose an artifact">
            Pages, Markdown, images and text are shown here, in any of their versions.
          </Empty>
        )}
      </Detail>
    </Split>
  );
}
