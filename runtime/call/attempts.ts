// A tool's `timeoutMs` and `retries`, around each entry into its body.

import { isToolError } from '../errors.js';
import type { ManifestTool } from '../manifest.js';
import { isReadOnly } from '../tool/registered-tool.js';
import { type Ending, failure, type JobControl, unknownOutcome } from './job.js';

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 5000;

type Attempt = (control: JobControl) => Promise<Ending>;

export async function withAttempts(
  entry: ManifestTool,
  dryRun: boolean,
  control: JobControl,
  attempt: Attempt,
): Promise<Ending> {
  const { signal } = control.abort;
  const isWrite = !dryRun && !isReadOnly(entry);
  let doubt: Ending | undefined;
  for (let count = 0; ; count++) {
    const result = await inTime(entry, isWrite, control, attempt);
    if (result.late) doubt = result;
    if (count < (entry.retries ?? 0) && isWorthRetrying(result)) {
      const delay = Math.min(FIRST_DELAY_MS * 2 ** count, LONGEST_DELAY_MS) * (1 - Math.random() / 2);
      await sleep(delay, signal);
      if (!signal.aborted) continue;
    }
    // An attempt that timed out may still take effect, however a later one failed.
    return result.error ? (doubt ?? result) : result;
  }
}

/** False if the body succeeded, rejected its input, or threw a `ToolError` that is not retryable. */
function isWorthRetrying({ error, late, rejected, cause }: Ending): boolean {
  if (!error || rejected) return false;
  return !!late || error.retryable || (error.code === 'tool_failed' && !isToolError(cause));
}

async function inTime(
  { name, timeoutMs }: ManifestTool,
  isWrite: boolean,
  control: JobControl,
  attempt: Attempt,
): Promise<Ending> {
  if (!timeoutMs) return attempt(control);
  const outer = control.abort.signal;
  const abort = new AbortController();
  const forward = (): void => abort.abort(outer.reason);
  outer.addEventListener('abort', forward);
  const over = new AbortController();
  const timer = sleep(timeoutMs, over.signal);
  const late = attempt({ ...control, abort });
  const result = await Promise.race([late, timer]);
  over.abort();
  outer.removeEventListener('abort', forward);
  if (result) return result;

  const message = `${name} took longer than ${timeoutMs} ms.`;
  abort.abort(Object.assign(new Error(message), { name: 'TimeoutError' }));
  return isWrite ? { ...unknownOutcome(name), late } : failure('timeout', message, true);
}

/** Ends early if `signal` aborts. */
function sleep(ms: number, signal: AbortSignal): Promise<undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, signal.aborted ? 0 : ms);
    signal.addEventListener('abort', wake);
    function wake(): void {
      clearTimeout(timer);
      signal.removeEventListener('abort', wake);
      resolve(undefined);
    }
  });
}
