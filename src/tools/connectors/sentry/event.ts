import * as z from "zod";
import { clip, plural } from "../../../base/text.js";
import { maybe, optionalText } from "../http/fields.js";

const MAX_FRAMES = 20;
const MAX_EXCEPTIONS = 4;
const LAST_BREADCRUMBS = 8;
const TAGS = ["environment", "release", "transaction", "server_name", "runtime", "browser", "os", "handled"];

const frame = z.object({
  function: optionalText,
  filename: optionalText,
  module: optionalText,
  lineNo: maybe(z.number()),
  inApp: z.boolean().nullish(),
  context: z
    .array(z.tuple([z.number(), z.string().nullable()]))
    .nullish()
    .catch([]),
});
type Frame = z.output<typeof frame>;

const value = z.object({
  type: optionalText,
  value: optionalText,
  crashed: z.boolean().nullish(),
  stacktrace: z.object({ frames: z.array(frame).nullish() }).nullish(),
  category: optionalText,
  message: optionalText,
});

/** One section of an event, such as its exception. Sentry publishes no schema, so an unknown form is ignored. */
const entry = z
  .object({
    type: z.string(),
    data: z.object({
      values: z.array(value).nullish(),
      frames: z.array(frame).nullish(),
      formatted: optionalText,
      method: optionalText,
      url: optionalText,
    }),
  })
  .catch({ type: "unknown", data: { formatted: undefined, method: undefined, url: undefined } });

export const tagsShape = z
  .array(z.object({ key: z.string(), value: z.string().nullish() }))
  .default([])
  .transform((tags) =>
    Object.fromEntries(
      tags.flatMap(({ key, value: text }) => (TAGS.includes(key) && text ? [[key, text] as const] : [])),
    ),
  );

/**
 * Formats a stack trace, innermost frame first. It shows the application's frames with their source lines, and replaces
 * each run of library frames with a count.
 */
function stackOf(oldestFirst: Frame[]): string[] {
  const hasOwn = oldestFirst.some(({ inApp }) => inApp);
  const lines: string[] = [];
  let shown = 0;
  let skipped = 0;
  const gap = () => (skipped > 0 ? [`  (${plural(skipped, "other frame")})`] : []);
  for (const { function: name, filename, module, lineNo, inApp, context } of oldestFirst.toReversed()) {
    if (shown >= MAX_FRAMES || (hasOwn && !inApp && shown > 0)) {
      skipped++;
      continue;
    }
    const source = context?.find(([number]) => number === lineNo)?.[1]?.trim();
    lines.push(...gap(), clip(`  at ${name ?? "?"} (${filename ?? module ?? "?"}${lineNo ? `:${lineNo}` : ""})`, 300));
    if (source && (inApp || shown === 0)) lines.push(`      ${clip(source, 160)}`);
    shown++;
    skipped = 0;
  }
  return [...lines, ...gap()];
}

/**
 * Formats an event as text. Local variables, headers, cookies and the user are left out, as they hold personal data.
 */
function describeEntries(entries: z.output<typeof entry>[]): string {
  const dataOf = (type: string) => entries.find((each) => each.type === type)?.data;
  const exceptions = (dataOf("exception")?.values ?? []).toReversed().slice(0, MAX_EXCEPTIONS);
  const threads = dataOf("threads")?.values ?? [];
  const otherFrames =
    dataOf("stacktrace")?.frames ?? (threads.find(({ crashed }) => crashed) ?? threads[0])?.stacktrace?.frames;
  const request = dataOf("request");
  const crumbs = (dataOf("breadcrumbs")?.values ?? []).filter(({ message }) => message);
  return [
    clip(dataOf("message")?.formatted ?? "", 1000),
    ...exceptions.flatMap(({ type = "Error", value: message = "", stacktrace }, at) => [
      `${at > 0 ? "Caused by " : ""}${type}: ${clip(message, 1000)}`,
      ...stackOf(stacktrace?.frames ?? []),
    ]),
    ...(exceptions.some(({ stacktrace }) => stacktrace?.frames?.length) ? [] : stackOf(otherFrames ?? [])),
    request?.url && `Request: ${request.method ?? "GET"} ${clip(request.url.replace(/[?#].*/, ""), 300)}`,
    crumbs.length > 0 && "Just before:",
    ...crumbs
      .slice(-LAST_BREADCRUMBS)
      .map(({ category = "log", message = "" }) => `  ${category}: ${clip(message.replace(/\s+/g, " "), 200)}`),
  ]
    .filter(Boolean)
    .join("\n");
}

export const eventShape = z
  .object({ eventID: z.string(), dateCreated: optionalText, tags: tagsShape, entries: z.array(entry) })
  .transform(({ eventID, dateCreated, tags, entries }) => ({
    event: { id: eventID, at: dateCreated, ...tags },
    text: describeEntries(entries),
  }));
