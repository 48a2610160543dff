import { isUtf8 } from "node:buffer";
import { clip } from "../base/text.js";
import type { CheckoutContext } from "../tools/tool-context.js";

/** Stores a file that `tool` has produced as an artifact, masked if it is text. Returns the artifact's id. */
export async function keepOutput(
  { store, task, mask }: CheckoutContext,
  tool: string,
  name: string,
  bytes: Buffer,
): Promise<string> {
  const masked = isUtf8(bytes) ? Buffer.from(mask(bytes.toString())) : bytes;
  return (await store.artifacts.save({ name: `${tool} ${mask(clip(name, 200))}`, kind: "output", task }, masked)).id;
}
