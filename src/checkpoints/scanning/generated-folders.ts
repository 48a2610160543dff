/** Folders that only package managers and caches write to. */
const DEPENDENCIES = new Set(
  `node_modules bower_components jspm_packages .pnpm-store .venv venv site-packages __pycache__ .tox .nox .eggs
  .mypy_cache .pytest_cache .ruff_cache .gradle .terraform Pods .dart_tool .direnv .turbo .parcel-cache`.split(/\s+/),
);

/** The usual names of build output. A project may also keep sources under such a name. */
const BUILD_OUTPUT = new Set(
  `build dist target vendor deps obj coverage htmlcov _build .build .cache .next .nuxt .output .svelte-kit .angular
  .docusaurus DerivedData zig-out .zig-cache`.split(/\s+/),
);

export const isDependencyName = (name: string): boolean => DEPENDENCIES.has(name);

/** Whether a git-ignored folder with this name holds only what can be installed or built again. */
export const isGeneratedName = (name: string): boolean => DEPENDENCIES.has(name) || BUILD_OUTPUT.has(name);

/** Whether a folder of dependencies is only a cache, which changes no result. */
export const isCacheName = (name: string): boolean => /cache|^\.(turbo|gradle)/.test(name);
