import { Cell, useCell } from "./cell.js";

type Query = Record<string, string | null | undefined>;

/** The parts of the URL's hash, which has the form `#/view/id?query`. */
export interface Route {
  view: string;
  id: string | undefined;
  query: Record<string, string>;
}

export function withQuery(path: string, query: Query = {}): string {
  const text = String(
    new URLSearchParams(Object.entries(query).flatMap(([key, value]) => (value ? [[key, value]] : []))),
  );
  return text ? `${path}?${text}` : path;
}

export const pathOf = (folder: string, id?: string | null): string =>
  id ? `${folder}/${encodeURIComponent(id)}` : folder;

export const href = (view: string, id?: string | null, query?: Query): string =>
  withQuery(`#/${pathOf(view, id)}`, query);

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function current(): Route {
  const [, view = "tasks", id, query] = /^#\/(\w+)(?:\/([^?]+))?\/?(?:\?(.*))?$/.exec(location.hash) ?? [];
  return { view, id: id && decoded(id), query: Object.fromEntries(new URLSearchParams(query)) };
}

const route = new Cell(current());
addEventListener("hashchange", () => route.set(current()));

export const useRoute = (): Route => useCell(route);

/** Goes to a route. With `replace`, no entry is added to the browser's history. */
export function navigate(address: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", address);
  route.set(current());
}

/** Changes filters, and keeps the rest of the route. */
export function setFilters(changes: Query): void {
  const { view, id, query } = route.value;
  navigate(href(view, id, { ...query, ...changes }), { replace: true });
}
