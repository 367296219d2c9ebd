// What a script is told of a call, and what the model is told of a script.

import { type CallError, callError, clip } from '../../errors.js';
import { type CallStatus, howOf, isWrite, lineOf, render, type Session, writesOf } from '../../run/index.js';
import type { Json } from '../../schema/schema.js';
import type { Exit, Limits } from './sandbox.js';

const MAX_LISTED = 200;

/** A script can return whatever it is given, so it is given what a model may see. Only the clipping is left out. */
export function replyOf(call: CallStatus): { value?: Json; error?: CallError } {
  const { status, output, withheld } = call.ending!;
  const { value, error, passed } = render(call, Infinity);
  if (error) return { error };
  if (withheld) return { value: { withheld: true } };
  if (status === 'ok' && !output) return {};
  return { value: (passed as { structuredContent?: Json } | undefined)?.structuredContent ?? value };
}

/** A script's result for the model. If it returned nothing, the list of its calls shows whether it did its work. */
export function valueOf({ value, logs = [] }: Exit, session: Session): unknown {
  if (logs.length > 0) return { result: value, logs };
  return value === undefined ? `The script ended, and returned nothing.\n${callsOf(session)}` : value;
}

export function errorOf(exit: Exit, made: readonly CallStatus[], limits: Limits): CallError | undefined {
  if (exit.stopped) return callError('aborted', 'The script was aborted.');
  if (exit.limit) {
    const reasons = {
      timeoutMs: `took too long. It may compute for at most ${limits.timeoutMs} ms`,
      memoryBytes: `ran out of memory. It may use ${limits.memoryBytes} bytes`,
      maxCalls: `made too many calls. It may make ${limits.maxCalls}`,
    };
    const code = exit.limit === 'timeoutMs' ? 'timeout' : 'limit_exceeded';
    return callError(code, `The script ${reasons[exit.limit]}.`, true);
  }
  if (exit.error === undefined) return undefined;
  const call = typeof exit.call === 'number' ? made[exit.call - 1] : undefined;
  const error = call?.ending && replyOf(call).error;
  if (!error) return callError('tool_failed', `The script threw ${clip(exit.error, 2000)}`, true);
  return callError(
    error.code,
    `The script stopped at a call of ${call.tool}: ${error.message}`,
    error.retryable,
  );
}

/** Adds the calls that did happen, so that the model repeats none. */
export function report(error: CallError, { logs = [] }: Exit, session: Session): CallError {
  const { vault } = session;
  const logged = logs[0] ? [`It logged:\n${clip(vault.redactText(logs.join('\n')), 4000)}`] : [];
  return { ...error, message: [vault.redactText(error.message), callsOf(session), ...logged].join('\n') };
}

/** Lists a script's writes for the model. Its read-only calls are only counted. */
function callsOf(session: Session): string {
  const { calls, header } = session;
  let lines = '';
  let listed = 0;
  const counts = new Map<string, number>();
  for (const call of calls) {
    if (!call.hasStarted) continue;
    const group = `${call.tool}: ${howOf(call)}`;
    if (isWrite(call) && listed++ < MAX_LISTED) lines += lineOf(call.tool, call.args?.json, howOf(call));
    else counts.set(group, (counts.get(group) ?? 0) + 1);
    // These are the writes of the agents that worked for the call, without their heading.
    lines += writesOf(session, call.index).replace(/\n.*/, '');
  }
  for (const [group, count] of counts) lines += `\n- ${group}${count > 1 ? `, ${count} times` : ''}`;
  const heading = `These calls did happen${header.dryRun ? ', as a dry run' : '. Do not repeat their effects'}:`;
  return lines ? heading + lines : 'No call happened.';
}
