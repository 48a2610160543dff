import { symlinkSync } from "node:fs";
import { which } from "../../src/base/process/which.js";
import { BIN } from "./command.js";
import { makeFolder } from "./repository.js";

/** Builds a PATH that has only git, node, sh, bash and `programs`. Each program is a stub, except "toolcrib". */
export function pathWith(...programs) {
  const bin = makeFolder();
  for (const real of ["git", "node", "sh", "bash"]) symlinkSync(which(real, { cwd: "/" }), bin.path(real));
  for (const name of programs) {
    if (name === "toolcrib") symlinkSync(BIN, bin.path(name));
    else bin.write(name, `#!/bin/sh\necho ran > ${bin.path("ran")}\n`, 0o755);
  }
  return { env: { PATH: bin.root }, bin };
}
