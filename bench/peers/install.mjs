import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "toolcrib-bench");
const packages = join(CACHE, "peers", "node_modules");
const arch = process.arch === "x64" ? "amd64" : process.arch;

export const SLOP_MCP = join(packages, `@standardbeagle/slop-mcp/binaries/slop-mcp-${process.platform}-${arch}`);
export const MCP_HUB = join(packages, "mcp-hub/dist/cli.js");
export const PYTHON = join(CACHE, "py/bin/python");

const run = (program, ...args) => execFileSync(program, args, { stdio: ["ignore", "ignore", "inherit"] });

export function installPeers() {
  if (!existsSync(MCP_HUB))
    run(
      "npm",
      "install",
      "--prefix",
      join(CACHE, "peers"),
      "--ignore-scripts",
      "@standardbeagle/slop-mcp@0.15.0",
      "mcp-hub@4.2.1",
    );
  if (existsSync(join(CACHE, "py/bin/fastmcp"))) return;
  run("python3", "-m", "venv", join(CACHE, "py"));
  run(PYTHON, "-m", "pip", "install", "--quiet", "fastmcp==4.2.10");
}
