import { transform } from "esbuild";

const EXPORTS = /export\{([^}]*)\};\s*$/;
const OWN_IMPORT = /\bimport\(("\.\/[\w-]+\.js")\)/g;

/**
 * Converts a minified ES module chunk into the function that scripts/launcher.cjs calls. Exports and `import()` are
 * rewritten here, because esbuild's CommonJS output copies a module on each `import()` and uses two getters per export.
 */
export async function asFunction(chunk) {
  const getters = (EXPORTS.exec(chunk)?.[1] ?? "").split(",").flatMap((item) => {
    const [local, name = local] = item.split(" as ");
    return local ? `get ${name}(){return ${local}}` : [];
  });
  const source = `${chunk.replace(EXPORTS, "").replace(OWN_IMPORT, "__later($1)")}\n__provide({${getters}});`;
  const { code } = await transform(source, { format: "cjs", minify: true, supported: { "dynamic-import": false } });
  return `(function(__provide,require,__later,__filename){"use strict";${code}})`;
}
