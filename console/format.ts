export const count = (number: number): string => number.toLocaleString("en");

export const plural = (number: number, noun: string): string => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 90_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

export function size(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1024 ** 2 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 1024 ** 2).toFixed(1)} MiB`;
}

export function relative(time: number, now: number): string {
  const minutes = Math.round(Math.abs(now - time) / 60_000);
  if (minutes < 1) return time > now + 5000 ? "in a moment" : "just now";
  const hours = Math.round(minutes / 60);
  const span = minutes < 90 ? `${minutes} min` : hours < 36 ? `${hours} h` : `${Math.round(hours / 24)} days`;
  return time > now ? `in ${span}` : `${span} ago`;
}

const formatter = (options: Intl.DateTimeFormatOptions) =>
  new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options }).format;

export const clock = formatter({ timeStyle: "medium" });
export const minute = formatter({ timeStyle: "short" });
export const day = formatter({ month: "short", day: "numeric" });
export const moment = formatter({ dateStyle: "medium", timeStyle: "medium" });

export function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}
