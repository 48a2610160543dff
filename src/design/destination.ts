import type { Release } from "./release.js";
import type { Design } from "./render.js";

export interface Published {
  release: Release;
  where: { folder: string } | { branch: string; commit: string | undefined; remote: string | null; pushed: boolean };
  warnings: string[];
}

export interface Destination {
  /** What would be written, and where, in words for the person who approves it. */
  plan(design: Design): Promise<{ release: Release; description: string }>;
  /** The paths that publishing changes on this machine's disk. */
  writes(design: Design): Promise<string[]>;
  publish(design: Design): Promise<Published>;
}
