import { packagePath } from "../base/package.js";
import { showCommand } from "../base/process/process.js";

/**
 * How a command begins once it has been rewritten for the sandbox. It names toolcrib by its path, because a host's login shell may
 * have another PATH, unless the host would then ask about that path.
 */
export const sandboxedCommand = ({ asksAboutPaths }: { asksAboutPaths?: boolean } = {}): string =>
  showCommand([
    ...(asksAboutPaths ? ["toolcrib"] : [process.execPath, packagePath("dist", "toolcrib.cjs")]),
    "sandboxed",
  ]);
