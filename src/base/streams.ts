/**
 * Reads a stream to its end, or until it has given more than `limit` bytes. So a result that is longer than `limit` may be
 * only the start. `onChunk` is called as each part arrives.
 */
export async function readLimited(
  stream: AsyncIterable<Uint8Array> | null,
  limit: number,
  onChunk?: () => void,
): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of stream ?? []) {
    onChunk?.();
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > limit) break;
  }
  return Buffer.concat(chunks);
}
