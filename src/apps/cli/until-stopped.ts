import type { HttpServer } from "../http/server.js";
import { EXIT, warn } from "./output.js";

/** Serves until a signal, then shuts down and exits. A second signal hurries that, and a third does not wait at all. */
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
  // A terminal that has hung up takes no farewell.
  process.stderr.on("error", () => {});
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => steps.shift()?.());
}
