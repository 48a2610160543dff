import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileFingerprint } from "../../base/formats/small-text.js";
import { secretFileFinder } from "./find-secret-files.js";

/** Looking for secret files takes at most this share of a portal's time. Only a burst of calls in a large repository meets it. */
const MAX_TIME_SHARE = 0.02;
/** However long a look takes, none is trusted for longer than this. */
const MAX_AGE_MS = 1000;

/** Like `performance.now`, whose first use costs a hook 3 ms. */
const clock = () => process.uptime() * 1000;

interface Watched {
  find(): string[];
  fingerprint: string;
  values: Promise<string[]> | undefined;
  validUntil: number;
}

/** The values in each checkout's secret files, kept up to date. */
export class CheckoutSecrets {
  readonly #checkouts = new Map<string, Watched>();

  constructor(
    private readonly mainCheckout: string,
    private readonly cacheFolder: string,
    private readonly maxFolders?: number,
  ) {}

  /** Undefined if the checkout has no secret file. With `isFresh`, it looks again even if it has just done so. */
  #valuesOf(root: string, isFresh: boolean): Promise<string[]> | undefined {
    const startedAt = clock();
    const watched = this.#checkouts.get(root) ?? this.#watch(root);
    if (!isFresh && startedAt < watched.validUntil) return watched.values;
    const files = watched.find();
    const fingerprint = files.map((file) => file + fileFingerprint(join(root, file))).join();
    const read = async () =>
      (await import("./read-secret-files.js")).readSecretFiles(root, files, this.mainCheckout, this.cacheFolder);
    if (fingerprint !== watched.fingerprint) watched.values = files.length > 0 ? read() : undefined;
    watched.fingerprint = fingerprint;
    const now = clock();
    watched.validUntil = now + Math.min((now - startedAt) / MAX_TIME_SHARE, MAX_AGE_MS);
    return watched.values;
  }

  #watch(root: string): Watched {
    for (const known of this.#checkouts.keys()) if (!existsSync(known)) this.#checkouts.delete(known);
    const watched = {
      find: secretFileFinder(root, this.maxFolders),
      fingerprint: "",
      values: undefined,
      validUntil: 0,
    };
    this.#checkouts.set(root, watched);
    return watched;
  }

  /** Passes to `hide` the secrets of the checkout at `root`, and those of the main checkout. */
  async collect(root: string, hide: (secrets: string[]) => void, { isFresh = false } = {}): Promise<void> {
    for (const each of root === this.mainCheckout ? [root] : [root, this.mainCheckout]) {
      const values = this.#valuesOf(each, isFresh);
      if (values) hide(await values);
    }
  }
}
