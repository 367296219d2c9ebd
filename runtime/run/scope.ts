/** Runs work in the async context in which the scope was captured. */
export type Scope = <Value>(work: () => Promise<Value>) => Promise<Value>;

/**
 * A promise's callback runs in the context in which it was added, whoever resolves the promise. That is enough
 * to keep a request's `AsyncLocalStorage`, on any platform and with no import.
 */
export function captureScope(): Scope {
  const due: (() => void)[] = [];
  let wake: () => void;
  function wait(): void {
    void new Promise<void>((resolve) => (wake = resolve)).then(() => {
      wait();
      for (const start of due.splice(0)) start();
    });
  }
  wait();
  return (work) =>
    new Promise((resolve) => {
      due.push(() => resolve(work()));
      wake();
    });
}
