// For frameworks that ask whether a call needs approval, stop, and execute it in a later request. The call goes as
// far as its approval before the framework stops, so that what is approved is already fixed.

import { callError } from '../../errors.js';
import type { Interrupt } from '../../host.js';
import { type CallStatus, expectsApproval, isScript, type Session } from '../../run/index.js';
import { identityOf } from '../../secrets/sealing.js';
import { conclude, digest, type Ended, type FrameworkCall, LIFETIME_MS, type SeenTurn } from './history.js';
import { addPaused, findPaused, type PausedCall, reopen } from './paused-calls.js';
import { type Arrival, signalOf, Step } from './step.js';
import { dependsOn, type Host, withOwnKeys } from './tool-set.js';

/** A person's answer, as the request that brings it shows it. */
export interface Decision {
  readonly call: FrameworkCall;
  readonly history: readonly SeenTurn[];
  /** The paused step's own, if the framework could carry it. */
  readonly token?: string;
  /** The same in a replay of that request, and in no other conversation. */
  readonly claimant: string;
}

export class ApprovalStep extends Step {
  readonly session: Promise<Session>;
  readonly token: string | null | undefined;
  /** The calls of which the framework was told that they need no approval. A sibling's result may change that. */
  readonly #cleared = new Set<string | undefined>();

  /** With a `null` token its paused calls are not to be found again. */
  constructor(host: Host, history: Promise<readonly SeenTurn[]>, token?: string | null) {
    super(host);
    this.token = token;
    const pauses = ({ kind, callId }: Interrupt, hasHandler: boolean): boolean =>
      kind === 'approval' && (this.#isGated(callId) || (!hasHandler && this.#cleared.has(callId)));
    this.session = history.then((turns) => this.open(turns, pauses));
  }

  /** The id of a script's call is the script's and a number. */
  #isGated(callId: string): boolean {
    return this.gated.has(callId) || this.gated.has(callId.replace(/\/\d+$/, ''));
  }

  async needsApproval(call: FrameworkCall): Promise<boolean> {
    if (this.host.options.approvals === 'onInterrupt') return false;
    const isComing = (producer: string): boolean => !!this.coming?.some(({ tool }) => tool === producer);
    const isNeeded = await expectsApproval(await this.session, withOwnKeys(this.host, call), isComing);
    if (!isNeeded) this.#cleared.add(call.id);
    return isNeeded;
  }

  /** Takes a call to its approval, or to its end if it fails before. */
  async prepare(call: FrameworkCall): Promise<CallStatus> {
    this.gated.set(call.id, undefined);
    const status = await this.run(call);
    this.gated.set(call.id, status);
    return status;
  }

  /** Ends a call that the framework executes without having asked anyone. */
  async execute(call: FrameworkCall): Promise<Ended> {
    const prepared = this.gated.get(call.id);
    this.gated.delete(call.id);
    const status = prepared ?? (await this.run(call));
    const session = await this.session;
    if (!status.ending) await session.resume(undefined, signalOf(this.host, [call]));
    return conclude(this.host, session, status, call);
  }

  protected async settle(session: Session, calls: readonly Arrival<FrameworkCall>[]): Promise<void> {
    const waiting = (): Arrival<FrameworkCall>[] => calls.filter(({ status }) => !status!.ending);
    // The framework wants every result of a step before it asks anyone, so no call can wait for an approved one.
    for (const { id, tool, status } of waiting()) {
      if (status!.interrupts[0] && this.gated.has(id)) continue;
      const message = status!.interrupts[0]
        ? `${tool} did not run: with this step's results it needs approval. Call it again to ask for that.`
        : `${tool} did not run: it needs a call that is not approved yet. Call it again after that one.`;
      await session.refuse(status!, callError('await_pending', message, true));
    }
    if (this.token === null || this.gated.size === 0) return;
    for (const call of calls)
      if (call.status!.ending?.status === 'ok')
        this.results.push((await conclude(this.host, session, call.status!, call)).seen);
    for (const call of waiting()) {
      const results = this.results.flatMap(
        ({ tool, result }) => (dependsOn(this.host, call.tool, tool) && result) || [],
      );
      const [key, binding] = await Promise.all([
        keyOf(this.host, call, this.token),
        bindingOf(call.status!, session),
      ]);
      const asks = isScript(this.host.core.graph, call.tool) && call.status!.interrupts.map(({ id }) => id);
      await addPaused(this.host, {
        key,
        run: session.id,
        call: call.status!.index,
        binding,
        results,
        ...(asks && { asks }),
      });
    }
  }
}

/** Acts on an approval, once. A replay gets the first result. */
export async function approve(host: Host, decision: Decision): Promise<Ended> {
  const { call, history } = decision;
  let found = (await claim(host, decision)) ?? (await findReleased(host, call));
  const unmatched = callError(
    'approval_denied',
    `This approval of ${call.tool} matches no call that is on record, so nothing ran now. ` +
      `It may have run before: check with the user before you call it again.`,
  );
  // Taking a script to its approval once more would repeat the calls that it had made.
  if (!found && isScript(host.core.graph, call.tool))
    return {
      value: `${unmatched.code}: ${unmatched.message}`,
      error: unmatched,
      media: [],
      seen: { tool: call.tool },
    };
  if (!found) {
    // The call is prepared again. What it would act on picks this request's paused call, or explains why there is none.
    const step = new ApprovalStep(host, Promise.resolve(history), null);
    // The framework may have asked of its own accord, about a call that never paused.
    const [wasClaimed] = await host.core.store.get([await pinOf(host, decision)]);
    if (!wasClaimed && !(await expectsApproval(await step.session, withOwnKeys(host, call), () => false)))
      return step.execute(call);
    const own = { status: await step.prepare(call), session: await step.session };
    found = own.status.ending
      ? undefined
      : await claim(host, decision, await bindingOf(own.status, own.session));
    await own.session.refuse(own.status, unmatched);
    found ??= own;
  }
  return answer(host, found.session, found.status, call, true, found.asks);
}

/** Ends a call that was denied, so that it does not stay waiting. */
export async function decline(host: Host, decision: Decision): Promise<void> {
  const found = (await claim(host, decision)) ?? (await findReleased(host, decision.call));
  if (found && !found.status.ending)
    await answer(host, found.session, found.status, decision.call, false, found.asks);
}

export async function answer(
  host: Host,
  session: Session,
  status: CallStatus,
  call: FrameworkCall,
  isApproved: boolean,
  asks?: readonly string[],
): Promise<Ended> {
  if (asks && !status.ending) await answerScript(session, status, isApproved && asks, signalOf(host, [call]));
  const id = status.questions.find(({ kind }) => kind === 'approval')?.id;
  if (id !== undefined && !status.ending) await session.resume({ [id]: isApproved }, signalOf(host, [call]));
  return conclude(host, session, status, call);
}

/** A framework asks about a call only once, so a script's later approvals fail. A denial ends the script. */
async function answerScript(
  session: Session,
  status: CallStatus,
  approved: readonly string[] | false,
  signal: AbortSignal,
): Promise<void> {
  if (!approved)
    return session.refuse(status, callError('aborted', 'A person declined to let the script go on.'));
  await session.resume(Object.fromEntries(approved.map((id) => [id, true])), signal);
  const message = 'It needs approval, and this script has had its one request. Do the rest in a new script.';
  while (status.interrupts[0]) await session.refuse(status, callError('await_pending', message, true));
}

type Found =
  ({ readonly session: Session; readonly status: CallStatus } & Pick<PausedCall, 'asks'>) | undefined;

/**
 * Call ids collide, so several users may have paused what looks like the same call. This binds the claimant to one of
 * them for good. It considers those whose results the claimant's history shows, and picks one only if they would all
 * act on the same values, or if one would act on `binding`.
 */
async function claim(host: Host, decision: Decision, binding?: string): Promise<Found> {
  const { call, history, token, claimant } = decision;
  const [key, pin] = await Promise.all([keyOf(host, call, token), pinOf(host, decision)]);
  const [pinned] = await host.core.store.get([pin]);
  const shown = new Set(history.flatMap(({ calls }) => calls.map(({ result }) => result)));
  const free: (PausedCall & { session: Session })[] = [];
  for (const paused of await findPaused(host, 2, key)) {
    if (pinned ? paused.run !== pinned : !binding && !paused.results!.every((result) => shown.has(result)))
      continue;
    // Without this request's options, since the run may be another's.
    const session = await reopen(host, paused.run);
    const owner = session?.noted('claimant');
    if (owner === claimant && pinned) return open(host, paused);
    if (owner === claimant || (session && !owner && !session.call(paused.call).ending))
      free.push({ ...paused, session: session! });
  }
  if (!binding && free.some((paused) => paused.binding !== free[0]!.binding)) return undefined;
  for (const { session, ...paused } of free.filter((one) => one.binding === (binding ?? one.binding))) {
    await session.hold(() => session.noted('claimant') ?? session.note('claimant', claimant));
    if (session.noted('claimant') !== claimant) continue;
    await host.core.store.put(pin, paused.run, new Date(Date.now() + LIFETIME_MS), host.options.threadId);
    return open(host, paused);
  }
  return undefined;
}

/** A call that version 1 of the index has. */
async function findReleased(host: Host, { id = '', tool, args }: FrameworkCall): Promise<Found> {
  const paused = host.options.dryRun ? undefined : (await findPaused(host, 1, id)).at(-1);
  const found = paused && (await open(host, paused));
  if (found?.status.tool !== tool || found.session.header.dryRun) return undefined;
  const admitted = host.core.executor().admit(tool, args).args;
  return identityOf(admitted) === identityOf(found.status.args) ? found : undefined;
}

async function open(host: Host, { run, call, asks }: PausedCall): Promise<Found> {
  const session = await reopen(host, run, { ...host.options, pauses: ({ kind }) => kind === 'approval' });
  return session && { session, status: session.call(call), asks };
}

/** Without a thread, a run that has private data of its own is not for a request that brings none. */
function keyOf(
  { options }: Host,
  { id, tool, args }: FrameworkCall,
  token: string | undefined,
): Promise<string> {
  const owner = token ?? options.threadId ?? Object.keys(options.privateData ?? {}).sort();
  return digest(owner, !!options.dryRun, id, tool, args);
}

/** Names the run that a claimant has taken, and outlasts it. */
async function pinOf(host: Host, { call, token, claimant }: Decision): Promise<string> {
  return `framework-approval:${await digest(await keyOf(host, call, token), claimant)}`;
}

/** A script holds the results of its own run, so no other is like it. */
function bindingOf({ interrupts, graph, tool }: CallStatus, session: Session): Promise<string> {
  return digest(isScript(graph, tool) ? session.id : interrupts[0]?.injected);
}
