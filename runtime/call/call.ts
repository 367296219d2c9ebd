// One call, from valid arguments to a redacted ending: announce it, inject its hidden parameters, enter its body, and
// read what came back. `admit.ts` has validated the arguments earlier, so that nobody is asked to approve a call that
// could never run.

import { sleep } from '../abortable.js';
import { isToolError, messageOf } from '../errors.js';
import type { Middleware, ToolContext, ToolHook } from '../host.js';
import type { ManifestTool } from '../manifest.js';
import type { Fields } from '../schema/kinds.js';
import type { Vault } from '../secrets/vault.js';
import { isReadOnly, type RegisteredTool } from '../tool/registered-tool.js';
import { lackOfPrivateData } from './admit.js';
import { edges } from './edges.js';
import { AROUND, type Around, emit, isAsyncGenerator, Reporter, showEnding } from './events.js';
import {
  aborted,
  type Asking,
  type Ending,
  failure,
  type Job,
  type JobControl,
  unknownOutcome,
} from './job.js';
import { endingOf, failureOf } from './output.js';

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 5000;

type Attempt = (control: JobControl) => Promise<Ending>;

/** Runs a job's body. It does not reject: whatever goes wrong is in the ending. */
export function execute(
  tool: RegisteredTool,
  job: Job,
  control: JobControl,
  vault: Vault,
  middleware: readonly Middleware[],
): Promise<Ending> {
  const { entry } = tool;
  const attempt = (own: JobControl): Promise<Ending> => enter(tool, job, own, vault, middleware);
  const work = (): Promise<Ending> =>
    entry.timeoutMs || entry.retries ? withAttempts(entry, job.dryRun, control, attempt) : attempt(control);
  return control.isPreview ? work() : observe(tool, job, control, vault, work);
}

/** Tells those who watch a call and cannot change it: the listeners to `call_start`, and the tool's hooks. */
function observe(
  tool: RegisteredTool,
  job: Job,
  { runId, listeners, abort }: JobControl,
  vault: Vault,
  work: () => Promise<Ending>,
): Promise<Ending> {
  const { beforeExecute, afterExecute } = tool.origin.live;
  const about = { tool: tool.name, callId: job.callId };
  const args = (): Fields => vault.show(job.args) as Fields;

  async function tell(hook: unknown, ending?: Ending): Promise<void> {
    const stage = ending ? 'after' : 'before';
    const shown = ending && showEnding(ending, vault);
    try {
      await (hook as ToolHook)({ stage, ...about, args: args(), result: shown?.output, error: shown?.error });
    } catch (thrown) {
      const message = vault.redactText(messageOf(thrown));
      emit(listeners, () => ({ type: 'hook_error', runId, ...about, stage, message }));
    }
  }

  async function hooked(): Promise<Ending> {
    if (beforeExecute) await tell(beforeExecute);
    if (abort.signal.aborted) return aborted(tool.name);
    const ending = await work();
    if (afterExecute) await tell(afterExecute, ending);
    return ending;
  }

  const arounds = emit(listeners, () => ({ type: 'call_start', runId, ...about, args: args() })).flatMap(
    (returned) => (returned as { [AROUND]?: Around } | undefined)?.[AROUND] ?? [],
  );
  // A wrapper may wait as a hook may, and the call may be aborted meanwhile.
  const innermost = beforeExecute || afterExecute || arounds[0] ? hooked : work;
  return arounds.reduce<typeof work>((inner, around) => () => around(inner), innermost)();
}

/** The hidden parameters that come from outside the call, by name, or why the call cannot have them. */
export function inject(tool: RegisteredTool, job: Job, vault: Vault): Map<string, unknown> | Ending {
  const hidden = new Map<string, unknown>();
  for (const edge of tool.entry.dependencies) {
    if (edge.kind === 'privateData') hidden.set(edge.arg, vault.keyring.get(edge.key));
  }
  const refusal = job.injected[0] && edges!.inject(tool, job, vault, hidden);
  return refusal ?? lackOfPrivateData(tool, vault) ?? hidden;
}

export function contextOf(
  { callId, idempotencyKey, threadId, dryRun }: Job,
  { abort, locals }: Asking,
  progress: ToolContext['progress'] = () => undefined,
): ToolContext {
  return { signal: abort.signal, callId, idempotencyKey, threadId, dryRun, locals, progress };
}

/** Makes one attempt: enters each middleware in turn, and inside the last of them the body. */
async function enter(
  tool: RegisteredTool,
  job: Job,
  control: JobControl,
  vault: Vault,
  middleware: readonly Middleware[],
): Promise<Ending> {
  const { callId, threadId, dryRun } = job;
  const reporter = new Reporter(tool, callId, control, vault);
  let returned: unknown;
  try {
    const hidden = inject(tool, job, vault);
    if (!(hidden instanceof Map)) return hidden;
    const args = vault.open(job.args) as Fields;
    const context = (): ToolContext => contextOf(job, control, (progress) => reporter.report(progress));

    const next = async (depth: number): Promise<unknown> => {
      const wrap = middleware[depth];
      if (!wrap) {
        const value = await tool.origin.body!({ args, hidden, dryRun, context });
        return isAsyncGenerator(value) ? reporter.drain(value) : value;
      }
      const shown = {
        tool: tool.name,
        callId,
        args: vault.show(job.args) as Fields,
        threadId,
        locals: control.locals,
        ...(dryRun && { dryRun }),
      };
      return wrap(shown, () => next(depth + 1));
    };
    try {
      returned = await next(0);
    } finally {
      reporter.isOver = true;
      vault.renew();
    }
    return await endingOf(tool, returned, dryRun, vault, { callId, args });
  } catch (thrown) {
    const ending = failureOf(thrown, vault);
    if (dryRun || isReadOnly(tool.entry)) return ending;
    // A result's getter may throw, as a relation that was not loaded does. The body has acted all the same.
    if (returned)
      return {
        ...ending,
        ...failure(
          'invalid_output',
          `${tool.name} ran, so do not repeat the call, but its result is unreadable: ${ending.error!.message}`,
        ),
      };
    return gaveUp(thrown, control.abort.signal) ? { ...ending, ...unknownOutcome(tool.name) } : ending;
  }
}

/** Whether the body stopped because its signal aborted. A request that it dropped halfway may have arrived anyway. */
function gaveUp(thrown: unknown, signal: AbortSignal): boolean {
  return (
    signal.aborted &&
    (thrown === signal.reason || /abort|cancel|timeout/i.test(String((thrown as Error)?.name)))
  );
}

/** Applies a tool's `timeoutMs` and `retries` to each entry into its body. */
async function withAttempts(
  entry: ManifestTool,
  dryRun: boolean,
  control: JobControl,
  attempt: Attempt,
): Promise<Ending> {
  const { signal } = control.abort;
  const isWrite = !dryRun && !isReadOnly(entry);
  let doubt: Ending | undefined;
  for (let count = 0; ; count++) {
    const ending = await inTime(entry, isWrite, control, attempt);
    if (ending.late) doubt = ending;
    if (count < (entry.retries ?? 0) && isWorthRetrying(ending)) {
      const delay = Math.min(FIRST_DELAY_MS * 2 ** count, LONGEST_DELAY_MS) * (1 - Math.random() / 2);
      await sleep(delay, signal);
      if (!signal.aborted) continue;
    }
    // An attempt that timed out may still take effect, however a later one failed.
    return ending.error ? (doubt ?? ending) : ending;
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
  const ending = await Promise.race([late, timer]);
  over.abort();
  outer.removeEventListener('abort', forward);
  if (ending) return ending;

  const message = `${name} took longer than ${timeoutMs} ms.`;
  abort.abort(Object.assign(new Error(message), { name: 'TimeoutError' }));
  return isWrite ? { ...unknownOutcome(name), late } : failure('timeout', message, true);
}
