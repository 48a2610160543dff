import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { count } from "../format.js";
import { type Block, type Line, readBlocks } from "./diff-lines.js";

const INITIAL_LINES = 400;
const INITIAL_FILES = 40;

/**
 * Highlights the server's placeholders for control and bidi characters, long runs of white space and masked secrets.
 */
export function Marked({ text }: { text: string }) {
  const parts = text.split(/(\\u\{[\da-f]+\}|\[\d+ (?:spaces|empty lines)\]|\[masked by \w+\])/);
  return <>{parts.map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part))}</>;
}

export function Plain({ text }: { text: string }) {
  return (
    <pre class="block">
      <Marked text={text} />
    </pre>
  );
}

export function Json({ value }: { value: unknown }) {
  const parts = JSON.stringify(value, undefined, 2).split(/(?<=^ *)("(?:[^"\\]|\\.)*")(?=:)/m);
  return <pre class="block">{parts.map((part, index) => (index % 2 ? <i key={index}>{part}</i> : part))}</pre>;
}

/** One line of a diff. `children` go in its margin. */
export function DiffLine({ kind, text, before, after, children }: Line & { children?: ComponentChildren }) {
  const isCode = kind !== "hunk" && kind !== "note";
  return (
    <div class={kind} data-before={before} data-after={after}>
      {children}
      <code>
        {isCode && <span class="sign">{text.charAt(0)}</span>}
        <Marked text={isCode ? text.slice(1) : text} />
      </code>
    </div>
  );
}

function FileChanges({ file, lines, initialLines }: Block & { initialLines: number }) {
  const [isWhole, setWhole] = useState(false);
  const total = (wanted: string) => lines.filter(({ kind }) => kind === wanted).length;
  const visible = isWhole ? lines : lines.slice(0, initialLines);
  return (
    <figure class="diff">
      <figcaption>
        <code>
          <Marked text={file ?? ""} />
        </code>
        <span class="good">+{total("added")}</span>
        <span class="bad">−{total("removed")}</span>
      </figcaption>
      {visible.map((line, index) => (
        <DiffLine key={index} {...line} />
      ))}
      {visible.length < lines.length && (
        <button type="button" onClick={() => setWhole(true)}>
          Show all {count(lines.length)} lines
        </button>
      )}
    </figure>
  );
}

/** Shows text that contains diffs. Long files start collapsed unless `whole` is set, as it must be for an approval. */
export function Changes({ text, whole = false }: { text: string; whole?: boolean }) {
  return useMemo(() => {
    const limit = (index: number) => (whole ? Number.POSITIVE_INFINITY : index < INITIAL_FILES ? INITIAL_LINES : 0);
    const words = ({ lines }: Block) => lines.map((line) => line.text).join("\n");
    return (
      <div class="stack">
        {readBlocks(text).map((block, index) =>
          block.file === undefined ? (
            <Plain key={index} text={words(block).replace(/^\n+|\n+$/g, "")} />
          ) : (
            <FileChanges key={index} {...block} initialLines={limit(index)} />
          ),
        )}
      </div>
    );
  }, [text, whole]);
}
