import type { CallOutcome, Interrupt } from '../../host.js';

/** A question that a call is waiting on. */
export interface Asking {
  readonly question: Interrupt;
  answer(value: unknown): void;
  /** Fails the call. The reason goes into its error. */
  refuse(reason: string): void;
}

/** One `tools/call` from start to end, which may span several requests. */
export class Exchange {
  readonly id = crypto.randomUUID();
  readonly tool: string;
  readonly args: unknown;
  readonly #abort = new AbortController();
  readonly #asking = new Set<Asking>();
  #outcome: Promise<CallOutcome> | undefined;
  #wake: (() => void) | undefined;

  constructor(tool: string, args: unknown) {
    this.tool = tool;
    this.args = args;
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  abort(reason?: unknown): void {
    this.#abort.abort(reason);
  }

  ask(question: Interrupt): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const asking: Asking = {
        question,
        answer: (value) => this.#asking.delete(asking) && resolve(value),
        refuse: (reason) => this.#asking.delete(asking) && reject(new Error(reason)),
      };
      this.#asking.add(asking);
      this.#wake?.();
    });
  }

  /** `outcome` has settled. */
  end(outcome: Promise<CallOutcome>): void {
    this.#outcome = outcome;
    for (const asking of this.#asking) asking.refuse('The call has ended.');
    this.#wake?.();
  }

  /** Waits for the call's first open question, or its end. Aborting `signal` meanwhile aborts the call. */
  async next(signal: AbortSignal): Promise<Asking | CallOutcome> {
    const abort = (): void => this.abort(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    while (!this.#outcome && (this.#asking.size === 0 || this.signal.aborted)) {
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    signal.removeEventListener('abort', abort);
    return this.#outcome ?? this.#asking.values().next().value!;
  }
}
