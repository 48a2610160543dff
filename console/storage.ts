/** Consoles behind one proxy share an origin, so names carry the path. */
export const scopedName = (name: string): string => `toolcrib ${location.pathname} ${name}`;

export function readSaved(name: string): string | null {
  try {
    return localStorage.getItem(scopedName(name));
  } catch {
    return null;
  }
}

export function save(name: string, value: string | null): void {
  try {
    if (value === null) localStorage.removeItem(scopedName(name));
    else localStorage.setItem(scopedName(name), value);
  } catch {
    // Where the browser allows no storage, a value lasts as long as the page.
  }
}
