/** The folders of src/, from the top layer to the bottom one. A folder imports only from those after it. */
const LAYERS = [
  "apps",
  "portal",
  "sources",
  "tools",
  "tasks",
  "checkpoints",
  "catalog",
  "policy",
  "hosts",
  "store",
  "base",
];

const inside = (folders) => `^src/(${folders.join("|")})/`;

module.exports = {
  forbidden: [
    ...LAYERS.slice(1).map((layer, index) => ({
      name: `${layer}-imports-only-downwards`,
      severity: "error",
      from: { path: inside([layer]) },
      to: { path: [inside(LAYERS.slice(0, index + 1)), "^src/index"] },
    })),
    { name: "folder-has-a-layer", severity: "error", from: {}, to: { path: "^src/.+/", pathNot: inside(LAYERS) } },
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
    {
      name: "search-knows-only-text",
      severity: "error",
      from: { path: "^src/catalog/search/" },
      to: { path: "^src/", pathNot: "^src/catalog/search/" },
    },
  ],
  options: {
    exclude: { path: ["\\.test\\.ts$", "node_modules"] },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
  },
};
