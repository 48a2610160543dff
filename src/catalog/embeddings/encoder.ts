// Runs the model. Only worker processes may import this file: it blocks the event loop, and takes much memory.
import { readFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { gunzipSync } from "node:zlib";
import { Tokenizer } from "@huggingface/tokenizers";
import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";
import { decodeAnyText } from "../../base/formats/small-text.js";
import { packagePath } from "../../base/package.js";
import { type InstalledModel, type ModelFile, readModelFile } from "./installed.js";
import { normalize } from "./vectors.js";

/** The time that a text takes grows with its tokens, and its start says most about it. */
const MAX_TOKENS = 128;

/**
 * By default V8 also optimises the runtime's largest functions, which gains nothing, and takes seconds of processor time
 * and over 100 MB that are not given back. With about the highest budget that V8 takes, only the inner loops qualify.
 */
const OPTIMISE_ONLY_HOT_CODE = "--wasm-tiering-budget=2000000000";

/** Turns a text into a vector of length 1. Texts with a similar meaning get vectors with a high dot product. */
export type Encoder = (text: string) => Promise<Float32Array>;

export async function loadEncoder(model: InstalledModel): Promise<Encoder> {
  const readJson = (file: ModelFile) => JSON.parse(decodeAnyText(readModelFile(model, file)));
  const tokenizer = new Tokenizer(readJson("tokenizer.json"), readJson("tokenizer_config.json"));
  setFlagsFromString(OPTIMISE_ONLY_HOT_CODE);
  env.wasm.numThreads = 1;
  env.wasm.wasmBinary = gunzipSync(readFileSync(packagePath("dist", "library", "onnxruntime.wasm.gz")));
  const session = await InferenceSession.create(readModelFile(model, "model.onnx"));

  // Texts are not batched. A quantised model scales a batch as a whole, so a vector would depend on its neighbours.
  return async (text) => {
    const ids: number[] = tokenizer.encode(text).ids;
    // Keep the last token, which marks the end of the text.
    if (ids.length > MAX_TOKENS) ids.splice(MAX_TOKENS - 1, ids.length - MAX_TOKENS);
    const tensorOf = (values: number[]) => new Tensor("int64", BigInt64Array.from(values, BigInt), [1, ids.length]);
    const inputs = {
      input_ids: tensorOf(ids),
      attention_mask: tensorOf(ids.map(() => 1)),
      ...(session.inputNames.includes("token_type_ids") && { token_type_ids: tensorOf(ids.map(() => 0)) }),
    };
    const outputs = await session.run(inputs);
    const { data, dims = [] } = outputs.last_hidden_state ?? outputs.token_embeddings ?? {};
    if (!(data instanceof Float32Array)) throw new Error("it does not give a vector for each token");
    // A text's vector is the mean of its tokens' vectors.
    const sum = new Float32Array(dims.at(-1) ?? 0);
    for (let at = 0; at < data.length; at++) sum[at % sum.length] = (sum[at % sum.length] ?? 0) + (data[at] ?? 0);
    return normalize(sum);
  };
}
