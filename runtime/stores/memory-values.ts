import { ToolError } from '../errors.js';
import type { Json } from '../schema/schema.js';

interface Entry {
  readonly text: string;
  readonly until: number;
  readonly threadId: string | undefined;
}

/** The values of a memory store. They are kept as JSON text, so that their size is known. */
export class MemoryValues {
  readonly #limit: number;
  /** Oldest first. */
  readonly #entries = new Map<string, Entry>();
  #size = 0;
  #putsUntilSweep = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  put(key: string, value: Json, until: Date, threadId: string | undefined): void {
    const text = JSON.stringify(value);
    const size = key.length + text.length;
    if (size > this.#limit)
      throw new ToolError('limit_exceeded', `A value of ${size} characters is larger than maxValueChars.`);
    this.#delete(key);
    // A sweep looks at every entry, so the next one waits for as many puts.
    if (--this.#putsUntilSweep < 0) this.sweep();
    this.#entries.set(key, { text, until: +until, threadId });
    this.#size += size;
    while (this.#size > this.#limit) this.#delete(this.#entries.keys().next().value!);
  }

  get(key: string): Json | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.until > Date.now() ? (JSON.parse(entry.text) as Json) : undefined;
  }

  /** Deletes what has expired, and what belongs to the given thread. */
  sweep(deletedThread?: string): void {
    for (const [key, { until, threadId }] of this.#entries)
      if (until <= Date.now() || (threadId !== undefined && threadId === deletedThread)) this.#delete(key);
    this.#putsUntilSweep = this.#entries.size;
  }

  #delete(key: string): void {
    const entry = this.#entries.get(key);
    if (entry) this.#size -= key.length + entry.text.length;
    this.#entries.delete(key);
  }
}
