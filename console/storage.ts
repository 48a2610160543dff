/** Prefixes a storage, lock or channel name with the page's path, because consoles behind one proxy share an origin. */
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
    // The browser blocks storage, so the value is lost when the page is closed or reloaded.
  }
}
