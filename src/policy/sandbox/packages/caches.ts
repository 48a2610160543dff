import { existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { basename, isAbsolute, join } from "node:path";
import { isWithin } from "../../../base/files/paths.js";
import { sha256 } from "../../../base/hash.js";
import type { PathRule } from "../backends/backend.js";
import { rulesFor } from "../policy.js";
import type { SandboxSpec } from "../spec.js";
import { type Configuration, cargoHome } from "./configuration.js";

/** Where package managers and compilers keep what they can fetch or build again, from the home folder. */
const IN_HOME = `.cache .npm .yarn/berry .bun/install/cache .cargo go/pkg .m2/repository .m2/wrapper .gradle .nuget
  .node-gyp .local/share/pnpm/.tools ${process.platform === "darwin" ? "Library/Caches" : ""}`;
/**
 * Where Poetry, Pipenv and Hatch keep an environment for each project folder. A task needs a new one, which it must be able to
 * write. The main checkout reads the one that the person has.
 */
const ENVIRONMENTS = ".cache/pypoetry/virtualenvs .local/share/virtualenvs .local/share/hatch";
/** The variables that move such a folder. */
const VARIABLES = `XDG_CACHE_HOME npm_config_cache NPM_CONFIG_CACHE YARN_CACHE_FOLDER COREPACK_HOME PIP_CACHE_DIR UV_CACHE_DIR
  GOCACHE GOMODCACHE CARGO_HOME CARGO_TARGET_DIR GRADLE_USER_HOME CCACHE_DIR SCCACHE_DIR`;
const UV_TOOLS = "/run/uv-tools";
const words = (text: string) => text.trim().split(/\s+/);

function pnpmStore({ PNPM_HOME, XDG_DATA_HOME }: NodeJS.ProcessEnv): string {
  const data = XDG_DATA_HOME || join(homedir(), process.platform === "darwin" ? "Library" : ".local/share");
  return join(PNPM_HOME || join(data, "pnpm"), "store");
}

/**
 * Puts a cache of the sandbox's own in the place of each of the person's. A command can fill it, and the next task finds it
 * warm, but nothing that runs outside the sandbox ever reads it.
 */
export function cacheRules(spec: SandboxSpec, env: NodeJS.ProcessEnv, configuration: Configuration): PathRule[] {
  const { checkout, cache, confinement } = spec;
  const store = configuration.store ?? pnpmStore(env);
  const usesPnpm = confinement.packageManagers.includes("pnpm") || existsSync(join(checkout.root, "pnpm-lock.yaml"));
  const environments = (confinement.logsIn ? [] : words(ENVIRONMENTS)).map((path) => join(homedir(), path));
  const places: Pick<PathRule, "path" | "variable">[] = [
    ...words(confinement.logsIn ? ".cache" : IN_HOME).map((path) => ({ path: join(homedir(), path) })),
    ...[...environments.filter((path) => !isWithin(join(homedir(), ".cache"), path)), ...configuration.caches].map(
      (path) => ({ path }),
    ),
    ...(env.GOPATH ? [{ path: join(env.GOPATH.replace(/:.*/, ""), "pkg") }] : []),
    // Even for a tool that it does not install, uvx writes to its folder of tools. The person's own must stay visible.
    ...(confinement.logsIn ? [] : [{ path: UV_TOOLS, variable: "UV_TOOL_DIR" }]),
    ...words(VARIABLES).map((variable) => ({ path: env[variable] ?? "", variable })),
    // Unless it is told its store, pnpm sees that it cannot link to there, and makes one in the project.
    ...(usesPnpm
      ? ["npm_config_store_dir", "pnpm_config_store_dir"].map((variable) => ({ path: store, variable }))
      : []),
  ];
  const rules = places
    .filter(({ path }) => isAbsolute(path) && !isWithin(path, checkout.root) && !isWithin(checkout.root, path))
    .flatMap((place): PathRule[] => {
      const from = join(cache, `${basename(place.path).replace(/^\./, "")}-${sha256(place.path).slice(0, 8)}`);
      try {
        mkdirSync(from, { recursive: true });
        // The place must exist, unless the sandbox has a hidden folder there in which it can make it.
        const mustExist = confinement.logsIn || !isWithin(homedir(), place.path) || place.variable;
        if (mustExist && place.path !== UV_TOOLS) mkdirSync(place.path, { recursive: true });
        return [{ ...place, access: "write", from }];
      } catch {
        // A command must work on a full disk too. It goes without this cache.
        return [];
      }
    });
  const shown = [join(cargoHome(env), "bin"), ...(checkout.root === spec.mainCheckout ? environments : [])];
  return [...rules, ...rulesFor("read", shown)];
}
