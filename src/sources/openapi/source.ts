import type { DecideContext, Runner, Source } from "../source.js";
import type { ApiConfig } from "./api-config.js";
import type { OperationBinding } from "./binding.js";

const runner: Runner<OperationBinding> = {
  origin: ({ api }) => `the OpenAPI document of ${api}`,
  isCheckedByDoctor: true,
  lacks: async ({ binding }, context) => (await import("./run.js")).lacksFor(binding, context, await apisIn(context)),
  async load(entry) {
    const { loadOperation } = await import("./run.js");
    return loadOperation(entry, apisIn);
  },
};

const apisIn = (context: DecideContext): Promise<ApiConfig[]> => context.configsOf(openapiSource);

/** An HTTP API that an OpenAPI document describes. Its tools are named `NAME.OPERATION`. */
export const openapiSource: Source<ApiConfig> = {
  kind: "openapi",
  keys: async () => (await import("./api-config.js")).API_KEYS,
  configure: async (item, earlier) => (await import("./api-config.js")).readApiItem(item, earlier),
  async variables({ spec, url = "", headers = {} }) {
    const { variablesIn } = await import("../placeholders.js");
    return [spec, url, ...Object.values(headers)].flatMap(variablesIn);
  },
  read: async (config, context) => [await (await import("./read.js")).readApiSource(config, context)],
  runners: { openapi: runner },
};
