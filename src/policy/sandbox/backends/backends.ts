import type { BackendChoice } from "../spec.js";
import type { Backend } from "./backend.js";

export const BACKENDS: Record<BackendChoice["name"], () => Promise<Backend>> = {
  bubblewrap: async () => (await import("./bubblewrap.js")).bubblewrap,
  "sandbox-runtime": async () => (await import("./sandbox-runtime.js")).sandboxRuntime,
};

/** The back end for this system. TOOLCRIB_SANDBOX_BACKEND can choose that of macOS on Linux, in order to test it. */
export function backendName(): BackendChoice["name"] | undefined {
  const isChosen = process.env.TOOLCRIB_SANDBOX_BACKEND === "sandbox-runtime";
  if (process.platform === "linux") return isChosen ? "sandbox-runtime" : "bubblewrap";
  return process.platform === "darwin" ? "sandbox-runtime" : undefined;
}
