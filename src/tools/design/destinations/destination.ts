import type { Footprint } from "../../../policy/footprint.js";
import type { Design } from "../pages/render.js";
import type { Release } from "./release.js";

export interface Published {
  release: Release;
  where: { folder: string } | { branch: string; commit: string | undefined; remote: string | null; pushed: boolean };
  warnings: string[];
}

export interface Destination {
  /** What would be written, and where, in words for the person who approves it. */
  plan(design: Design): Promise<{ release: Release; description: string }>;
  /** For policy. A standing grant is for this destination alone. */
  footprint(design: Design): Promise<Footprint>;
  publish(design: Design): Promise<Published>;
}
