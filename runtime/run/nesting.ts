// The run of an agent that works for another is kept inside the outermost run's journal. A whole swarm is then one
// stored run under one claim, whatever stores its members have.

import type { Listener } from '../call/job.js';
import type { Answers, Interrupt } from '../host.js';
import type { Json } from '../schema/schema.js';
import { adopt as adoptSecrets } from '../secrets/keyring.js';
import type { Claim, UnsettledRun } from '../stores/store.js';
import { labelsOfInput } from './added-calls.js';
import { type CallStatus, INNER } from './call-status.js';
import type { Core } from './core.js';
import type { Call } from './journal.js';
import { adopt, type Kept, keptOf } from './kept.js';
import type { Keeper } from './ledger.js';
import type { OfferCall } from './offer.js';
import { askerOf } from './planner.js';
import type { JournalRecord } from './records.js';
import { Run } from './run.js';
import { Session } from './session.js';
import { type Delegated, type Delegation, PAUSED, type Terms } from './terms.js';
import { mayHoldText, RUN_CODE, shownBefore } from './untrusted.js';

export interface Nesting {
  readonly root: Session;
  /** The session whose call needs the work. The inner run takes on its terms. */
  readonly caller: Session;
  /** Names the inner run among those of `root`. */
  readonly key: string;
  readonly maxConcurrency?: number;
  /** Take the place of the caller's locals. */
  readonly locals?: unknown;
  /** Hears of this run's calls, besides the caller's listeners. */
  readonly listener?: Listener;
  readonly delegate: (session: Session, delegation: Delegation) => Promise<Delegated>;
}

function hasNested(root: Session, key: string): boolean {
  return !!root.noted(`run:${key}:0`);
}

/** A session on the inner run, with the tools of `core`. Use it inside `hold`. */
export function openNested(core: Core, nesting: Nesting): Session {
  const { root, caller, key, delegate, maxConcurrency, locals = caller.terms.locals } = nesting;
  const sessions = (root[INNER].nested ??= new Map<string, object>()) as Map<string, Session>;
  const { threadId, dryRun, standsAlone, untrustedForMs, key: outerKey } = root[INNER].journal.header;
  const grants = core.grants(caller.grants);
  const run =
    sessions.get(key)?.[INNER] ??
    new Run({
      ...core.setup(`${root.id}/${key}`, { maxConcurrency }),
      threads: root.threads,
      lock: root[INNER].setup.lock,
      reader: { name: key.replace(/#\d+$/, ''), isInner: true },
      keeper: nestedKeeper(root, key),
      header: hasNested(root, key)
        ? undefined
        : { threadId, dryRun, grants, standsAlone, untrustedForMs, key: outerKey && `${outerKey}/${key}` },
      // Only the outermost run can be resumed by its id.
      onUse: undefined,
    });

  const { keyring } = run.executor.vault;
  const { own, reserved } = root.vault.keyring;
  for (const name of reserved) keyring.reserved.add(name);
  keyring.outer = caller.vault.keyring;
  keyring.checker = keyring.outer.checker;
  adoptSecrets(keyring, keyring.outer);
  keyring.refresh(own?.data);

  const { destructive, untrusted, approvalTtlMs, onInterrupt, onEvent } = core.options;
  const { terms } = caller;
  const session: Session = new Session(run, {
    ...terms,
    grants,
    locals,
    approve: destructive !== 'allow',
    untrusted: terms.untrusted === 'deny' ? 'deny' : (untrusted ?? terms.untrusted),
    approvalTtlMs: approvalTtlMs ?? terms.approvalTtlMs,
    onInterrupt: onInterrupt ?? terms.onInterrupt,
    listeners: [...new Set([nesting.listener ?? [], onEvent ?? [], terms.listeners].flat())],
    delegate: (...given) => delegateTo(delegate).relay(session, ...given),
  });
  sessions.set(key, session);
  return session;
}

/** By key, the latest session on each inner run that this process has worked on. */
export function nestedSessions(root: Session): ReadonlyMap<string, Session> {
  return (root[INNER].nested ?? new Map()) as Map<string, Session>;
}

/** The part of a resume's answers that is for `session`. Only an empty resume leaves its optional questions blank. */
export function answersFor(session: Session, given: Answers | undefined): Answers | undefined {
  const entries = Object.entries(given ?? {});
  const own = entries.filter(([id]) => askerOf(session, id));
  return own[0] ? Object.fromEntries(own) : entries[0] ? undefined : given;
}

/** Notes that the planner is given text of these untrusted tools. Use it inside `hold`. */
export function expose({ [INNER]: run }: Session, sources: readonly string[]): void {
  const fresh = sources.filter((source) => !run.journal.exposures.has(source));
  if (!fresh[0]) return;
  run.scheduler.append({ type: 'exposed', sources: fresh });
  run.memory.exposed(fresh);
}

/** The label of what an inner agent gives: its last words, or else the result of `finalCall`. */
export async function labelOfWork({ [INNER]: run }: Session, finalCall?: CallStatus): Promise<string[]> {
  const { isPlan, output, untrusted = [] } = finalCall?.ending ?? {};
  if (output && !isPlan && !mayHoldText(run.scheduler.graph.entry(finalCall!.tool)!)) return [];
  return [...shownBefore(run.journal), ...untrusted, ...(await run.memory.exposures())];
}

/** By key, the records of each run inside `root`. */
export function nestedJournals(root: Session): [string, JournalRecord[]][] {
  return [...root[INNER].journal.notes.keys()].flatMap((note) => {
    const key = /^run:(.*):0$/s.exec(note)?.[1];
    return key === undefined ? [] : [[key, recordsOf(root, key, 0)]];
  });
}

/** A session on a copy of a run that may be claimed elsewhere. It writes only to the thread, and does so through `user`. */
export function openCopy(
  core: Core,
  user: Session,
  { id, records }: UnsettledRun,
  innerName?: string,
): Session {
  const run = new Run({
    ...core.setup(id, {}),
    ...(innerName !== undefined && { reader: { name: innerName, isInner: true } }),
    threads: user.threads,
    keeper: undefined,
    onUse: undefined,
  });
  for (const record of records) run.scheduler.append(record);
  return new Session(run, { grants: 0, approve: true, listeners: [] });
}

function recordsOf(root: Session, key: string, from: number): JournalRecord[] {
  const records: JournalRecord[] = [];
  for (let batch; (batch = root.noted(`run:${key}:${from + records.length}`) as JournalRecord[] | undefined);)
    for (const record of batch) records.push(record);
  return records;
}

function nestedKeeper(root: Session, key: string): Keeper {
  async function claim(from: number): Promise<Claim> {
    const records = recordsOf(root, key, from);
    let count = from + records.length;
    return {
      records,
      append: (batch) =>
        root.hold(() => {
          root.note(`run:${key}:${count}`, batch as unknown as Json);
          count += batch.length;
          return root.flush();
        }),
      release: async () => undefined,
    };
  }
  // An inner run is always recorded, because the outer run may pause even if the inner one does not.
  return { durable: true, create: () => claim(0), claim: (_id, from) => claim(from) };
}

type Work = (session: Session, delegation: Delegation) => Promise<Delegated>;

export interface Delegate {
  readonly work: Work;
  readonly relay: (
    session: Session,
    ...args: Parameters<NonNullable<Terms['delegate']>>
  ) => ReturnType<NonNullable<Terms['delegate']>>;
}

/** Hands calls to an agent or a script, and passes the questions that those raise on to the call's own run. */
export function delegateTo(work: Work): Delegate {
  return {
    work,
    async relay(session, call, signal, arg) {
      const path = session[INNER].pathOf(call);
      const { job, news } = path;
      path.news = undefined;
      const labels = [...(await path.exposures()), ...(arg === undefined ? labelsOfInput(call) : [])];
      const { index, relayed } = call;
      const delegation = {
        arg,
        job,
        signal,
        ...news,
        call: index,
        locals: session.terms.locals,
        untrusted: labels,
      };
      const { value, isPlan, error, interrupts, untrusted } = await work(session, delegation);
      if (interrupts?.[0] || relayed?.[0]) {
        const copy = JSON.parse(JSON.stringify(interrupts ?? [])) as Interrupt[];
        session[INNER].scheduler.append({ type: 'relayed', call: index, interrupts: copy });
      }
      if (interrupts) return PAUSED;
      return error
        ? { status: 'error', error, untrusted }
        : { status: 'ok', output: value, isPlan, untrusted };
    },
  };
}

/** A session on the run of a `run_code` call. Use it inside `hold`. */
export function openScript(
  { core, root, session: caller, delegation, delegate }: OfferCall,
  listener: Listener,
): Session {
  const key = keyOf(root, caller, delegation.call);
  const isNew = !hasNested(root, key) && !root[INNER].nested?.has(key);
  const { maxConcurrency } = caller[INNER].setup;
  const session = openNested(core, {
    root,
    caller,
    key,
    delegate,
    maxConcurrency,
    locals: delegation.locals,
    listener,
  });
  for (const kept of isNew ? earlierResults(caller, delegation.call) : [])
    adopt(session[INNER].scheduler, kept, true);
  return session;
}

function keyOf(root: Session, caller: Session, call: number): string {
  return `${caller.id}/${RUN_CODE}#${call}`.slice(root.id.length + 1);
}

/** Leaves the results of a script that has ended to the later scripts of its invocation. */
export function bequeath({ session: caller, delegation }: OfferCall, script: Session): void {
  const results = wiredOf(
    script,
    script[INNER].journal.calls.filter(({ planned }) => !planned.replayed),
  );
  if (results[0] && !caller.header.standsAlone)
    caller.note(`wired:${delegation.call}`, results as unknown as Json);
}

/** What a script left before journal version 3. */
type Bequest = Kept[number] & { readonly kept?: Kept[number] };

/** What the caller's invocation has done in its earlier turns, directly or in scripts. */
function earlierResults(caller: Session, index: number): Kept[] {
  const { journal } = caller[INNER];
  const migrate = (left: Kept | Bequest): Kept => {
    if (!('tool' in left)) return left;
    const { hash, args, ending } = left.kept!;
    return [{ tool: left.tool, handle: left.handle, hash, args, ending, sources: [] }];
  };
  return journal.calls
    .slice(0, journal.calls[index]!.turn.calls[0]!.index)
    .filter(({ planned }) => typeof planned.replayed !== 'string')
    .flatMap(
      (call) =>
        (caller.noted(`wired:${call.index}`) as unknown as (Kept | Bequest)[] | undefined)?.map(migrate) ??
        wiredOf(caller, [call]),
    );
}

/** The results that a consumer may need. What the runtime added unseen is left out, as it is added again. */
function wiredOf({ [INNER]: run }: Session, calls: readonly Call[]): Kept[] {
  return calls
    .filter(({ tool, ending, isShown }) => ending && isShown && run.scheduler.graph.isWired(tool.name))
    .map(keptOf);
}
