import { join } from "node:path";
import * as z from "zod";
import { writeAtomically } from "../../base/files/atomic.js";
import { lazy } from "../../base/waiting.js";
import { gitWithHooks } from "../../tasks/worktree/hooks.js";
import { folderOf } from "../../tasks/worktree/workplace.js";
import { defineTool } from "../define.js";
import type { CheckoutContext } from "../tool-context.js";
import { chooseDestination } from "./destinations/choose-destination.js";
import type { Destination } from "./destinations/destination.js";
import { type Design, renderDesign } from "./pages/render.js";
import { previewOf, truncateList } from "./preview.js";

const input = z.strictObject({
  path: z.string().min(1).describe("A Markdown or HTML file, or a folder of HTML"),
  to: z.string().min(1).max(1000).optional().describe('"gh-pages", "branch:NAME" or "folder:PATH"'),
  title: z.string().min(1).max(200).optional(),
  name: z.string().min(1).max(200).optional().describe("What its versions share. By default, from the path"),
});

async function saveArtifact({ name, title, html }: Design, { store, task, taskServices, workplace }: CheckoutContext) {
  const artifact = await store.artifacts.save({ name: `design/${name}`, kind: "saved", task }, Buffer.from(html));
  // Write a copy that ends in .html. The artifact's own file has no extension, so a browser would show it as text.
  const file = join(folderOf(taskServices, workplace), "designs", `${name}.html`);
  writeAtomically(file, html);
  return { artifactId: artifact.id, name, title, version: artifact.version, bytes: artifact.bytes, file };
}

async function publish(design: Design, destination: Destination, { taskServices, signal }: CheckoutContext) {
  const { locks } = taskServices;
  // Different tasks can publish to one destination, so the lock covers the whole repository.
  const { release, where, warnings } = await locks.hold("design", () => destination.publish(design), signal);
  const { files, ...addresses } = release;
  return { published: { ...where, ...addresses, changed: files.size > 0 }, warnings };
}

export default defineTool({
  name: "design.publish",
  description:
    "Turn Markdown or a folder of HTML into one self-contained, versioned web page, kept as an artifact. With `to`, also publish it to a folder or gh-pages.",
  effect: "write",
  traits: { acceptsMasks: true },
  input,
  example: { path: "docs/login.md", to: "gh-pages" },
  keywords: "mockup prototype mermaid diagram render static site",
  notes:
    "Give the user `file` to open. Remote resources are left out, with a warning. Unchanged content makes no new version. Limits: 2 MiB of Markdown, 10 MiB a file, 32 MiB and 50 HTML pages in all.",
  timeout: 300,
  plan: (request, context) => ({
    to: request.to,
    // This is lazy, so that without `to`, nothing is read before policy has decided.
    rendered: lazy(async () => {
      const design = await renderDesign(request, context.checkout, context.mask);
      const gitForPush = () => gitWithHooks(context.taskServices, context.workplace);
      return { design, destination: request.to ? await chooseDestination(request.to, context, gitForPush) : undefined };
    }),
  }),
  async footprint({ to, rendered }) {
    if (!to) return {};
    const { design, destination } = await rendered();
    return { ...(await destination?.footprint(design)), effect: "publish" };
  },
  preview: ({ rendered }) => rendered().then(({ design, destination }) => previewOf(design, destination)),
  async run({ rendered }, context) {
    const { design, destination } = await rendered();
    const kept = await saveArtifact(design, context);
    const outcome = destination && (await publish(design, destination, context));
    return { ...kept, ...outcome, warnings: [...(outcome?.warnings ?? []), ...truncateList(design.warnings)] };
  },
});
