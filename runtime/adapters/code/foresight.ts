// The AI SDK can ask a person only before it executes a call, and no body of a script may run until then. So the script
// is rehearsed without results, to learn which approvals it will need first, and those are asked for in advance.

import type { Interrupt } from '../../host.js';
import { checkGrants, type OfferCall, type Session } from '../../run/index.js';
import type { ManifestTool } from '../../manifest.js';
import { canonical } from '../../schema/canonical.js';
import type { Fields } from '../../schema/kinds.js';
import type { Json } from '../../schema/schema.js';
import { after } from '../../stores/lifetimes.js';
import type { Request } from './guest.js';

const NOTE = 'foreseen';

/** Whether a call of the tool comes to its approval with no plan, producer, question or check on the way. */
export function isPlain({ dryRunCapable, preconditions, dependencies }: ManifestTool): boolean {
  return !dryRunCapable && !preconditions && dependencies.every(({ kind }) => kind === 'privateData');
}

/** The approvals that these calls would certainly need, and that their arguments alone decide. */
export function approvalsAmong(
  requests: readonly Request[],
  { core, delegation }: OfferCall,
  session: Session,
): Interrupt[] {
  const { approve, approvalTtlMs: ttl, locals } = session.terms;
  return requests.flatMap(([tool, text], at): Interrupt | [] => {
    const entry = core.graph.entry(tool);
    if (!entry || session.header.dryRun || checkGrants(entry, session.grants)) return [];
    if (!isPlain(entry) || !((entry.destructive && approve) || entry.needsApproval === true)) return [];
    const { args, error } = core.executor().admit(tool, text, locals);
    if (error || !args) return [];
    return {
      id: `${session.id}.${NOTE}.${at}`,
      kind: 'approval',
      inputType: 'boolean',
      tool,
      callId: `${delegation.job.callId}/${NOTE}.${at}`,
      prompt: `Allow a script to call ${tool} with ${JSON.stringify(args.json)}?`,
      args: args.json as Fields,
      ...(ttl && { expiresAt: after(ttl).toISOString() }),
    };
  });
}

export function askAhead(session: Session, interrupts: readonly Interrupt[]): void {
  session.note(NOTE, interrupts as unknown as Json);
  for (const interrupt of interrupts) {
    const { callId, tool } = interrupt;
    session.emit(() => ({ type: 'interrupt', runId: session.id, callId, tool, interrupt }));
  }
}

/** Notes the answers to the approvals that were asked in advance, and gives those that are still open. */
export function takeAnswers(session: Session, answers: Readonly<Fields> = {}): Interrupt[] {
  return foreseen(session).filter(({ id }) => {
    if (session.noted(id) === undefined && id in answers) session.note(id, answers[id] === true);
    return session.noted(id) === undefined;
  });
}

/** The answers that were given in advance to open approvals. Each counts once, and only for the very same values. */
export function spendAnswers(session: Session): Record<string, boolean> | undefined {
  const answers: [string, boolean][] = [];
  for (const { id, kind, tool, args, injected, plan, untrusted } of session.interrupts) {
    if (kind !== 'approval' || injected || plan || untrusted) continue;
    const given = foreseen(session).find(
      (one) =>
        typeof session.noted(one.id) === 'boolean' &&
        !(Date.now() > Date.parse(one.expiresAt ?? '')) &&
        canonical([one.tool, one.args]) === canonical([tool, args]),
    );
    if (!given) continue;
    answers.push([id, session.noted(given.id) as boolean]);
    session.note(given.id, 'spent');
  }
  return answers[0] && Object.fromEntries(answers);
}

function foreseen(session: Session): readonly Interrupt[] {
  return (session.noted(NOTE) ?? []) as unknown as Interrupt[];
}
