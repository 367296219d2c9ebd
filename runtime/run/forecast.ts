import type { Job } from '../call/job.js';
import type { Sealed } from '../secrets/sealed.js';
import { needsApproval } from './approval.js';
import { INNER } from './call-status.js';
import { checkGrants } from './planning.js';
import type { Session } from './session.js';
import { isWayOut, shownBefore } from './untrusted.js';

/**
 * Whether a call would need approval, for a protocol that must say so before the call starts. Where a tool's rule
 * needs a value that is not known yet, it says yes; plan such a call with `mustApprove`. `isComing` tells which
 * producers are about to give a newer result.
 */
export async function expectsApproval(
  session: Session,
  { tool, args: given }: { readonly tool: string; readonly args: unknown },
  isComing: (producer: string) => boolean,
): Promise<boolean> {
  const { setup, executor, journal, scheduler, thread } = session[INNER];
  const { terms } = session;
  const { threadId, dryRun } = journal.header;
  const entry = setup.graph().entry(tool);
  if (!entry || !(entry.needsApproval || isWayOut(entry, dryRun)) || checkGrants(entry, session.grants))
    return false;
  const { args, useResults = [], error } = executor.admit(tool, given);
  if (!args || error) return false;
  if (terms.untrusted !== 'allow' && isWayOut(entry, dryRun)) {
    const exposures = [...(await thread.exposures()), ...shownBefore(journal, session.calls[0]?.[INNER])];
    if (exposures[0]) return terms.untrusted !== 'deny';
  }

  const injected: [string, Sealed | null][] = [];
  for (const edge of entry.needsApproval === 'conditional' && !dryRun ? entry.dependencies : []) {
    if (edge.kind === 'interrupt' || edge.kind === 'agent') return true;
    if (edge.kind !== 'tool') continue;
    const { tool: name } = scheduler.graph
      .node(tool)
      .needs.find((one) => one.kind === 'tool' && one.arg === edge.arg)!;
    const current = journal.tool(name);
    const producer = (edge.resultScope === 'conversation' && !current.calls[0] && current.earlier) || current;
    if (isComing(name) || producer.open > 0) return true;
    const picked = useResults.flatMap((handle) => producer.byHandle.get(handle) ?? []);
    const [source, other] = picked[0] ? picked : scheduler.producers.candidates(producer);
    if (other || source?.ending?.status !== 'ok') return true;
    injected.push([edge.arg, source.ending.output ?? null]);
  }
  const job: Job = { tool, callId: '', idempotencyKey: '', threadId, dryRun, args, injected };
  return needsApproval(entry, job, terms, executor);
}
