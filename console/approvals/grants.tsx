import type { GrantSummary } from "../../src/apps/http/console/wire.js";
import { useResource, useSending } from "../connection/resource.js";
import { Marked } from "../parts/code.js";
import { RepositoryName, TaskLink, When } from "../parts/labels.js";
import { Heading } from "../parts/layout.js";
import { Failure, Loaded } from "../parts/states.js";
import { href, pathOf } from "../route.js";

export function StandingGrants() {
  const { send, fault } = useSending();
  const show = (grants: GrantSummary[]) =>
    grants.length === 0 ? (
      <p class="quiet">You have none. One is made when you allow something for a task, or always.</p>
    ) : (
      <ul class="items">
        {grants.map(({ id, repository, task, allows, grantedAt }) => (
          <li key={id}>
            <div class="grow">
              <p>
                Agents may <Marked text={allows.join("; and ")} />.
              </p>
              <p class="line wrap quiet small">
                <RepositoryName id={repository} />
                {task ? (
                  <span>
                    Only in <TaskLink id={task} />
                  </span>
                ) : (
                  <span>Always</span>
                )}
                <When time={grantedAt} />
              </p>
            </div>
            <button type="button" class="danger" onClick={() => send(`${pathOf("grants", id)}/revocation`, {})}>
              Revoke
            </button>
          </li>
        ))}
      </ul>
    );
  return (
    <>
      <Heading back={href("approvals")}>
        <h2>Standing grants</h2>
      </Heading>
      <div class="page">
        {fault && <Failure fault={fault} />}
        <Loaded from={useResource<GrantSummary[]>("grants")}>{show}</Loaded>
      </div>
    </>
  );
}
