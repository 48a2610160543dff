import { ToolError } from "../../base/errors.js";
import { clip } from "../../base/text.js";
import type { Artifact } from "../../store/records.js";
import type { CheckoutContext } from "../tool-context.js";

export async function findArtifact(id: string, { store, task }: CheckoutContext): Promise<Artifact> {
  const artifact = await store.artifacts.find(id, task);
  if (artifact) return artifact;
  throw new ToolError("NOT_FOUND", `There is no artifact "${clip(id, 100)}". It may have expired.`, {
    next: "See artifact.list.",
  });
}

export function presentArtifact({ task, createdAt, ...artifact }: Artifact) {
  return { ...artifact, createdAt: new Date(createdAt).toISOString(), ...(task && { taskSession: task }) };
}
