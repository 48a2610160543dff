/** Imports point one way, down this list. The folders of one layer may import each other, without cycles. */
const LAYERS = [
  ["cli", "serve", "console", "children"],
  ["doctor"],
  ["setup"],
  ["portal"],
  ["bindings"],
  ["tools"],
  ["tasks", "skills"],
  ["processes", "upstream", "code", "browser", "design", "connectors", "telemetry"],
  ["catalog", "discovery", "files", "hosts", "policy", "search", "settings"],
  ["store"],
  ["system"],
];

const folders = (names) => `^src/(${names.join("|")})/`;

module.exports = {
  forbidden: [
    ...LAYERS.slice(1).map((layer, index) => ({
      name: `${layer[0]}-imports-only-downwards`,
      severity: "error",
      from: { path: folders(layer) },
      to: { path: [folders(LAYERS.slice(0, index + 1).flat()), "^src/index"] },
    })),
    {
      name: "folder-has-a-layer",
      severity: "error",
      from: {},
      to: { path: "^src/.+/", pathNot: folders(LAYERS.flat()) },
    },
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
    {
      name: "search-knows-only-text",
      severity: "error",
      from: { path: "^src/search/" },
      to: { path: "^src/", pathNot: "^src/search/" },
    },
  ],
  options: {
    exclude: { path: ["\\.test\\.ts$", "node_modules"] },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
  },
};
