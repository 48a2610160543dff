import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";

/** Every file and link under `root`, with its mode and bytes, except git's own. */
export function snapshotOf(root, folder = "") {
  const files = {};
  for (const name of readdirSync(join(root, folder)).filter((each) => each !== ".git")) {
    const path = folder ? `${folder}/${name}` : name;
    const entry = lstatSync(join(root, path));
    if (entry.isDirectory()) Object.assign(files, snapshotOf(root, path));
    else if (entry.isSymbolicLink()) files[path] = `-> ${readlinkSync(join(root, path))}`;
    else files[path] = `${(entry.mode & 0o7777).toString(8)} ${readFileSync(join(root, path), "latin1")}`;
  }
  return files;
}
