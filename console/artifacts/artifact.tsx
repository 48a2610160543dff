import { useRef, useState } from "preact/hooks";
import type { Artifact, ArtifactDetail, Fault } from "../../src/apps/http/console/wire.js";
import { send, toApiError } from "../connection/api.js";
import { useResource } from "../connection/resource.js";
import { moment, size } from "../format.js";
import { Plain } from "../parts/code.js";
import { Choice } from "../parts/filters.js";
import { Heading } from "../parts/layout.js";
import { Empty, Failure, Loaded } from "../parts/states.js";
import { href, navigate, pathOf, type Route } from "../route.js";

/**
 * Saves an artifact to disk. A blob URL has the console's origin, so the blob's type is one that browsers never render.
 */
async function download({ artifact, fileName }: ArtifactDetail): Promise<void> {
  const bytes = await (await send(`${pathOf("artifacts", artifact.id)}/content`)).arrayBuffer();
  const address = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href: address, download: fileName }).click();
  URL.revokeObjectURL(address);
}

function Framed({ name, address }: { name: string; address: string }) {
  const frame = useRef<HTMLDivElement>(null);
  return (
    <div class="framed" ref={frame}>
      <p class="line quiet small">
        Made by an agent, and shown in a sandbox. Never type a token into it.
        <button type="button" class="more last wide-only" onClick={() => frame.current?.requestFullscreen()}>
          Full screen
        </button>
      </p>
      <iframe title={name} sandbox="allow-scripts allow-forms" referrerpolicy="no-referrer" src={address} />
    </div>
  );
}

function Rendered({ artifact: { name }, rendition }: ArtifactDetail) {
  if (rendition.form === "binary")
    return (
      <Empty icon="artifacts" title={`This is ${rendition.what}`}>
        Download it to open it.
      </Empty>
    );
  if (rendition.form === "text")
    return (
      <div class="page">
        {rendition.isCut && <p class="notice info">Only the start is shown. The download has it all.</p>}
        <Plain text={rendition.text} />
      </div>
    );
  if (rendition.form === "page") return <Framed name={name} address={rendition.address} />;
  return (
    <div class="page">
      <img class="picture" src={rendition.address} alt={name} />
    </div>
  );
}

export function ArtifactView({ id, versions, query }: { id: string; versions: Artifact[]; query: Route["query"] }) {
  // Fetch only once. A version never changes, and fetching again would issue a new ticket and reload the iframe.
  const resource = useResource<ArtifactDetail>(pathOf("artifacts", id), { everyMs: null });
  const [fault, setFault] = useState<Fault>();
  const labels = versions.map((one) => [one.id, `v${one.version} · ${moment(one.createdAt)}`]);
  return (
    <Loaded from={resource}>
      {(detail) => (
        <>
          <Heading back={href("artifacts", null, query)}>
            <h2>{detail.artifact.name}</h2>
            <span class="quiet small">{size(detail.artifact.bytes)}</span>
            <span class="line last">
              <Choice
                label="Version"
                value={id}
                options={Object.fromEntries(labels)}
                onChange={(other) => navigate(href("artifacts", other, query))}
              />
              <button type="button" onClick={() => download(detail).catch((error) => setFault(toApiError(error)))}>
                Download
              </button>
            </span>
          </Heading>
          {fault && <Failure fault={fault} />}
          <Rendered {...detail} />
        </>
      )}
    </Loaded>
  );
}
