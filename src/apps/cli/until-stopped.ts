import type { HttpServer } from "../http/server.js";
import { EXIT, warn } from "./output.js";

/**
 * Serves until a signal arrives, then shuts down and exits. A second signal cancels the calls that are still running,
 * and a third exits at once.
 */
export function serveUntilStopped(server: HttpServer, stopMessage = ""): void {
  const force = new AbortController();
  const steps = [
    async () => {
      warn(stopMessage);
      await server.close(force.signal);
      process.stdout.write("", () => process.exit(EXIT.ok));
    },
    () => force.abort(),
    () => process.exit(EXIT.error),
  ];
  // After SIGHUP the terminal is gone, so writing the stop message fails. Ignore that error.
  process.stderr.on("error", () => {});
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => steps.shift()?.());
}
