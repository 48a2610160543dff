// Installs and builds whatever is missing or stale. Prints only to stderr: stdout may be an MCP stream.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { hasCodeCache, writeCodeCache } from "./code-cache.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const BUILD_INPUTS = ["src", "console", "scripts", "package.json", "package-lock.json"];

// An outer `npm install -g` passes these variables down. They would make the inner install global too.
const INHERITED = /^npm_config_(global|prefix|global_prefix|local_prefix|location|omit|dry_run)$/i;
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED.test(name)));

function run(program, args) {
  const shell = program === "npm" && process.platform === "win32";
  const { status, error } = spawnSync(program, args, { cwd: root, env, shell, stdio: ["ignore", 2, 2] });
  if (status === 0) return;
  console.error(`toolcrib: "${program} ${args.join(" ")}" failed${error ? `: ${error.message}` : ""}.`);
  process.exit(status ?? 1);
}

function changedAt(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || path.endsWith(".test.ts")) return 0;
  const children = stats.isDirectory() ? readdirSync(path).map((name) => changedAt(join(path, name))) : [];
  return Math.max(stats.mtimeMs, ...children);
}

// Allow 5 seconds of difference, because npm writes its two lock files a moment apart, in either order.
const lockIsNewer =
  changedAt(join(root, "package-lock.json")) > changedAt(join(root, "node_modules/.package-lock.json")) + 5000;
const insideInstall = process.env.npm_lifecycle_event === "prepare";
if (!existsSync(join(root, "node_modules/esbuild")) || (lockIsNewer && !insideInstall)) {
  run("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]);
}

const builtAt = changedAt(join(root, "dist/toolcrib.cjs"));
if (BUILD_INPUTS.some((input) => changedAt(join(root, input)) > builtAt)) run(process.execPath, ["scripts/build.mjs"]);
else if (!hasCodeCache()) await writeCodeCache();
