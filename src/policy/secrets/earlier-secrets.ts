// Git can print a line of an earlier version of a secret file without naming that file, as in `git log -p | grep KEY`. The
// value may be in no file now, so it is looked up in the history.

import { stripVTControlCharacters } from "node:util";
import { splitDiff } from "../../base/formats/diff-headers.js";
import { gitIn } from "../../base/git/git.js";
import { Capture } from "../../base/process/capture.js";
import { MIB } from "../../base/text.js";
import { publicAmong, valuesOf } from "./read-secret-files.js";
import { isSecretFile, SECRET_GLOBS } from "./secret-files.js";
import { isSecretName } from "./secrets.js";

/** A long history is read from its newest commit, for this long. */
const TIMEOUT_MS = 10_000;
const LOG =
  "log --all --patch --format= --unified=0 --no-renames --no-color --no-ext-diff --no-textconv --src-prefix=a/ --dst-prefix=b/";

/** Whether `output` has something like `API_TOKEN=…`. Only then is the history worth reading. */
const showsSecretVariable = (output: string) =>
  [...output.matchAll(/\b([A-Z][A-Z\d_]{0,100})=\S{8}/g)].some(([, name = ""]) => isSecretName(name));

async function changesToSecretFiles(root: string): Promise<string> {
  const log = new Capture(4 * MIB);
  const args = [...LOG.split(" "), "--", ...SECRET_GLOBS.map((glob) => `:(glob,icase)**/${glob}`)];
  await gitIn(root, AbortSignal.timeout(TIMEOUT_MS))
    .attempt(args, { consume: (chunk) => log.add(chunk), env: { GIT_NO_LAZY_FETCH: "1" } })
    .catch(() => {});
  return log.result().text;
}

/** The values in git's `output` that are from a committed version of a secret file. */
export async function earlierSecretsIn(output: string, mainCheckout: string): Promise<string[]> {
  const plain = stripVTControlCharacters(output);
  if (!showsSecretVariable(plain)) return [];
  const found = splitDiff(await changesToSecretFiles(mainCheckout)).flatMap(({ paths, text }) => {
    const path = paths.find(isSecretFile);
    return path ? valuesOf(path, text.replace(/^[-+]/gm, "")) : [];
  });
  const values = [...new Set(found)].filter((value) => plain.includes(value));
  const known = values.length > 0 ? await publicAmong(values, mainCheckout) : [];
  return values.filter((_value, index) => !known.includes(index));
}
