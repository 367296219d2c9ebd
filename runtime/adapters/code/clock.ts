/** How long a worker may take to start. That is not charged to the script. */
const STARTUP_MS = 30_000;
const TICK_MS = 25;

/** The clocks of the scripts that are computing now. */
const running = new Set<Clock>();

function processorMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/**
 * Counts only a script's own work. Node does not tell the processor time of the sandbox's threads, so the scripts
 * that compute at the same time are each charged an equal share of the process's.
 */
export class Clock {
  readonly #onExpiry: () => void;
  #left: number;
  #timer: ReturnType<typeof setTimeout>;
  #last = { wall: 0, processor: 0 };
  #hasEnded = false;

  constructor(timeoutMs: number, onExpiry: () => void) {
    this.#onExpiry = onExpiry;
    this.#left = timeoutMs;
    this.#timer = setTimeout(onExpiry, timeoutMs + STARTUP_MS);
  }

  start(): void {
    this.pause();
    if (this.#hasEnded) return;
    running.add(this);
    this.#last = { wall: performance.now(), processor: processorMs() };
    this.#timer = setInterval(() => this.#charge(), TICK_MS);
  }

  pause(): void {
    clearTimeout(this.#timer);
    if (running.has(this)) this.#charge();
    running.delete(this);
  }

  end(): void {
    this.#hasEnded = true;
    this.pause();
  }

  #charge(): void {
    const now = { wall: performance.now(), processor: processorMs() };
    const wall = now.wall - this.#last.wall;
    const processor = now.processor - this.#last.processor;
    this.#last = now;
    // In an idle process the script waits for a promise that nothing can settle, which must not last for ever.
    const share = processor < wall / 20 ? wall : processor / running.size;
    // A tick that comes late means that the host was busy, and the script may have long been waiting for it.
    this.#left -= Math.min(share, wall, 2 * TICK_MS);
    if (this.#left < 0 && !this.#hasEnded) this.#onExpiry();
  }
}
