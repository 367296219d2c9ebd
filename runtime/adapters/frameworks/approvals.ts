// What a person's answer does to a call that an `ApprovalStep` has paused.

import { type CallError, callError } from '../../errors.js';
import { expectsApproval, isScript } from '../../run/index.js';
import { ApprovalStep } from './approval-step.js';
import {
  awaitApproval,
  type Decision,
  findEqual,
  findPrepared,
  hasClaimed,
  type Prepared,
  sequelOf,
} from './claims.js';
import { conclude, type Ended, type FrameworkCall } from './history.js';
import { signalOf } from './step.js';
import { type Host, withOwnKeys } from './tool-set.js';

/** Acts on an approval, once. A replay gets the first result. */
export async function approve(host: Host, decision: Decision): Promise<Ended> {
  const { call, history } = decision;
  const found = await findPrepared(host, decision);
  if (found) return answer(host, found, call, true);

  const unmatched = callError(
    'approval_denied',
    `This approval of ${call.tool} matches no call that is on record, so nothing ran now. ` +
      `It may have run before: check with the user before you call it again.`,
  );
  // Taking a script to its approval once more would repeat the calls that it had made.
  if (isScript(host.core.graph, call.tool)) return failed(call, unmatched);
  const step = new ApprovalStep(host, Promise.resolve(history), { isTrial: true });
  const session = await step.session;
  // The framework may have asked of its own accord, about a call that never paused.
  if (
    !(await hasClaimed(host, decision)) &&
    !(await expectsApproval(session, withOwnKeys(host, call), () => false))
  )
    return step.execute(call);
  // What the call would act on in this request picks its paused call, or explains why there is none.
  const own = { session, status: await step.prepare(call) };
  const equal = own.status.ending ? undefined : await findEqual(host, decision, own);
  await session.refuse(own.status, unmatched);
  return answer(host, equal ?? own, call, true);
}

/** Ends a call that was denied, so that it does not stay waiting. */
export async function decline(host: Host, decision: Decision): Promise<void> {
  const found = await findPrepared(host, decision);
  if (found && !found.status.ending) await answer(host, found, decision.call, false);
}

export async function answer(
  host: Host,
  prepared: Prepared,
  call: FrameworkCall,
  isApproved: boolean,
): Promise<Ended> {
  const { session, status, asks } = prepared;
  if (asks && !isApproved && !status.ending)
    await session.refuse(status, callError('aborted', 'A person declined to let the script go on.'));
  const ids = asks ?? status.questions.flatMap(({ kind, id }) => (kind === 'approval' ? id : []));
  if (ids[0] && !status.ending)
    await session.resume(Object.fromEntries(ids.map((id) => [id, isApproved])), signalOf(host, [call]));
  return asks && status.interrupts[0]
    ? pauseAgain(host, prepared, call)
    : conclude(host, session, status, call);
}

async function pauseAgain(host: Host, script: Prepared, call: FrameworkCall): Promise<Ended> {
  const args = await sequelOf(script);
  await awaitApproval(host, script, { call: { tool: call.tool, args }, results: [] });
  const message =
    `The script has gone on, and now waits for another approval. Do not write it again. ` +
    `To ask for that, call ${call.tool} with exactly this code:\n${args.code}`;
  return failed(call, callError('await_pending', message, true));
}

function failed({ tool }: FrameworkCall, error: CallError): Ended {
  return { value: `${error.code}: ${error.message}`, error, media: [], seen: { tool } };
}
