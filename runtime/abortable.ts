/**
 * Gives what `work` gives, or nothing as soon as `signal` aborts, since not every tool or model heeds its signal.
 * `work` must not reject.
 */
export function unlessAborted<Value>(
  work: () => Promise<Value>,
  signal: AbortSignal | undefined,
  onAbort?: () => void,
): Promise<Value | undefined> {
  if (!signal) return work();
  return new Promise((resolve) => {
    const stop = (): void => {
      resolve(undefined);
      onAbort?.();
    };
    if (signal.aborted) return stop();
    signal.addEventListener('abort', stop, { once: true });
    void work().then((value) => {
      signal.removeEventListener('abort', stop);
      resolve(value);
    });
  });
}

/** Ends early if `signal` aborts. */
export function sleep(ms: number, signal: AbortSignal | undefined): Promise<undefined> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const wait = (): Promise<undefined> => new Promise((wake) => (timer = setTimeout(wake, ms, undefined)));
  return unlessAborted(wait, signal, () => clearTimeout(timer));
}
