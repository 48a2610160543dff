// npm runs this before it packs the project or installs it from git.
import "./ready.mjs";
import { lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

// During `npm install -g git+…`, npm's inner install links the global package folder to a temporary clone. The package
// would be unpacked through that link and deleted with the clone, so replace the link with an empty folder.
const { _PACOTE_NO_PREPARE_, npm_config_global, npm_config_global_prefix } = process.env;
if (_PACOTE_NO_PREPARE_ && npm_config_global === "true" && npm_config_global_prefix) {
  const lib = process.platform === "win32" ? "" : "lib";
  const target = join(npm_config_global_prefix, lib, "node_modules", "toolcrib");
  if (lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink() && realpathSync(target) === realpathSync(".")) {
    unlinkSync(target);
    mkdirSync(target);
  }
}
