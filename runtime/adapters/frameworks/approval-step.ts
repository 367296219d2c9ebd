// For frameworks that ask whether a call needs approval, stop, and execute it in a later request. The call goes as
// far as its approval before the framework stops, so that what is approved is already fixed.

import { callError } from '../../errors.js';
import { type CallStatus, render, type Rendered, type Session } from '../../run/index.js';
import { canonical } from '../../schema/canonical.js';
import { digest, type FrameworkCall, LIFETIME_MS, record, type SeenCall, type SeenTurn } from './history.js';
import { addPaused, findPaused, type PausedCall, reopen } from './paused-calls.js';
import { type Arrival, signalOf, Step } from './step.js';
import { dependsOn, type Host } from './tool-set.js';

export type Ended = Rendered & { readonly seen: SeenCall };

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
  /** The calls that pause for the framework to ask. The approval of any other goes to `onInterrupt`. */
  readonly gated = new Map<string | undefined, CallStatus | undefined>();
  readonly token: string | null | undefined;

  /** With a `null` token its paused calls are not to be found again. */
  constructor(host: Host, history: Promise<readonly SeenTurn[]>, token?: string | null) {
    super(host);
    this.token = token;
    this.session = history.then((turns) =>
      this.open(turns, ({ kind, callId }) => kind === 'approval' && this.gated.has(callId)),
    );
  }

  async needsApproval({ tool, args }: FrameworkCall): Promise<boolean> {
    return this.host.options.approvals !== 'onInterrupt' && (await this.session).needsApproval(tool, args);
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
    return ended(this.host, session, status, call);
  }

  protected async settle(session: Session, calls: readonly Arrival<FrameworkCall>[]): Promise<void> {
    const waiting = (): Arrival<FrameworkCall>[] => calls.filter(({ status }) => !status!.ending);
    // The framework wants every result of a step before it asks anyone, so no call can wait for an approved one.
    for (const { tool, status } of waiting().filter((call) => !call.status!.interrupts[0])) {
      const message = `${tool} did not run: it needs a call that is not approved yet. Call it again after that one.`;
      await session.refuse(status!, callError('await_pending', message, true));
    }
    if (this.token === null || this.gated.size === 0) return;
    for (const call of calls)
      if (call.status!.ending?.status === 'ok')
        this.results.push(await record(this.host, session, call.status!, call));
    for (const call of waiting()) {
      const results = this.results.flatMap(
        ({ tool, result }) => (dependsOn(this.host, call.tool, tool) && result) || [],
      );
      const [key, binding] = await Promise.all([keyOf(this.host, call, this.token), bindingOf(call.status!)]);
      await addPaused(this.host, { key, run: session.id, call: call.status!.index, binding, results });
    }
  }
}

/** Acts on an approval, once. A replay gets the first result. */
export async function approve(host: Host, decision: Decision): Promise<Ended> {
  const { call, history } = decision;
  let found = (await claim(host, decision)) ?? (await findReleased(host, call));
  if (!found) {
    // What this request's own call would act on tells which paused call is its own, or why there is none.
    const step = new ApprovalStep(host, Promise.resolve(history), null);
    const own = { status: await step.prepare(call), session: await step.session };
    found = own.status.ending ? undefined : await claim(host, decision, await bindingOf(own.status));
    const message =
      `This approval of ${call.tool} matches no call that is on record, so nothing ran now. ` +
      `It may have run before: check with the user before you call it again.`;
    await own.session.refuse(own.status, callError('approval_denied', message));
    found ??= own;
  }
  return answer(host, found.session, found.status, call, true);
}

/** Ends a call that was denied, so that it does not stay waiting. */
export async function decline(host: Host, decision: Decision): Promise<void> {
  const found = (await claim(host, decision)) ?? (await findReleased(host, decision.call));
  if (found && !found.status.ending) await answer(host, found.session, found.status, decision.call, false);
}

export async function answer(
  host: Host,
  session: Session,
  status: CallStatus,
  call: FrameworkCall,
  isApproved: boolean,
): Promise<Ended> {
  const id = status.questions.find(({ kind }) => kind === 'approval')?.id;
  if (id !== undefined && !status.ending) await session.resume({ [id]: isApproved }, signalOf(host, [call]));
  return ended(host, session, status, call);
}

async function ended(host: Host, session: Session, status: CallStatus, call: FrameworkCall): Promise<Ended> {
  return { ...render(status), seen: await record(host, session, status, call) };
}

type Found = { readonly session: Session; readonly status: CallStatus } | undefined;

/**
 * Call ids collide, so several users may have paused what looks like the same call. A claimant takes one of those
 * for good: one whose results its history shows, and only if all such would act on the same, or on `binding`.
 */
async function claim(
  host: Host,
  { call, history, token, claimant }: Decision,
  binding?: string,
): Promise<Found> {
  const key = await keyOf(host, call, token);
  const pin = `framework-approval:${await digest(key, claimant)}`;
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
  return canonical(admitted?.json) === canonical(found.status.args?.json) ? found : undefined;
}

async function open(host: Host, { run, call }: PausedCall): Promise<Found> {
  const session = await reopen(host, run, { ...host.options, pauses: ({ kind }) => kind === 'approval' });
  return session && { session, status: session.call(call) };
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

function bindingOf({ interrupts }: CallStatus): Promise<string> {
  return digest(interrupts[0]?.injected);
}
