/** For a worker to start, which is not the script's time. */
const STARTUP_MS = 30_000;

/** Counts only the time in which the script computes. The sandbox's own clock also runs while a tool does. */
export class Clock {
  readonly #onExpiry: () => void;
  #left: number;
  #since: number | undefined;
  #timer: ReturnType<typeof setTimeout>;
  #hasEnded = false;

  constructor(timeoutMs: number, onExpiry: () => void) {
    this.#onExpiry = onExpiry;
    this.#left = timeoutMs;
    this.#timer = setTimeout(onExpiry, timeoutMs + STARTUP_MS);
  }

  start(): void {
    this.pause();
    if (this.#hasEnded) return;
    this.#since = performance.now();
    this.#timer = setTimeout(this.#onExpiry, Math.max(this.#left, 0));
  }

  pause(): void {
    clearTimeout(this.#timer);
    if (this.#since !== undefined) this.#left -= performance.now() - this.#since;
    this.#since = undefined;
  }

  end(): void {
    this.#hasEnded = true;
    this.pause();
  }
}
