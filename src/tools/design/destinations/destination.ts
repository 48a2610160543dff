import type { Footprint } from "../../../policy/footprint.js";
import type { Design } from "../pages/render.js";
import type { Release } from "./release.js";

export interface Published {
  release: Release;
  where: { folder: string } | { branch: string; commit: string | undefined; remote: string | null; pushed: boolean };
  warnings: string[];
}

export interface Destination {
  /** Works out what would be written, and describes the destination for the person who approves it. */
  plan(design: Design): Promise<{ release: Release; description: string }>;
  /** Tells policy what publishing touches. The grant names this destination, so that it covers no other. */
  footprint(design: Design): Promise<Footprint>;
  publish(design: Design): Promise<Published>;
}
