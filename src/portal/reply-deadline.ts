const LOOK_INTERVAL_MS = 500;

/** When a caller that cannot wait for long must get an answer, even if that is only `running`. */
export class ReplyDeadline {
  isDue = false;
  #onDue = () => {};
  #timer: NodeJS.Timeout | undefined;
  #looking: NodeJS.Timeout | undefined;
  #isStopped = false;

  constructor(private readonly usualMs: number) {}

  readonly #expire = (): void => {
    if (this.#isStopped) return;
    this.stop();
    this.isDue = true;
    this.#onDue();
  };

  start(onDue: () => void): void {
    this.#onDue = onDue;
    this.#timer = setTimeout(this.#expire, this.usualMs);
  }

  /** Gives a call that only waits `ms` from now, if that is given. The caller is answered sooner once `hasNews` is true. */
  waitLong(ms: number | undefined, hasNews: () => Promise<boolean>): void {
    if (this.#isStopped) return;
    if (ms) {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(this.#expire, ms);
    }
    this.#looking = setInterval(
      () =>
        hasNews().then(
          (isSo) => isSo && this.#expire(),
          () => {},
        ),
      LOOK_INTERVAL_MS,
    );
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    clearInterval(this.#looking);
  }
}
