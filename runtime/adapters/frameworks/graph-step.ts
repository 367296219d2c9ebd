import type { Interrupt } from '../../host.js';
import type { CallStatus, Session, Terms } from '../../run/index.js';
import type { Json } from '../../schema/schema.js';
import { digest, type FrameworkCall, handleOf, type SeenTurn } from './history.js';
import { addPaused, findPaused, reopen } from './paused-calls.js';
import { type Arrival, signalOf, Step } from './step.js';
import type { Host } from './tool-set.js';

export interface GraphCall extends FrameworkCall {
  /** The graph's task that made it. */
  readonly task: string;
}

/** What a task has put to LangGraph, in order. `null` stands for an answer that was meant for a lost run. */
type Asked = readonly (Interrupt | null)[];

const ASKER = 'langgraph';

/**
 * Turns questions into LangGraph interrupts. LangGraph resumes a task by running it again, and hands out its
 * answers by position. So one task asks for its whole step, and the run keeps which question had which position.
 */
export class GraphStep extends Step<GraphCall> {
  readonly session: Promise<Session>;
  /** The same each time that the graph runs this step, and for no other. Absent if the graph cannot pause. */
  readonly #key: string | undefined;
  /** The calls that the run had when it was opened, and that the graph has not made again yet. */
  readonly #earlier = new Set<CallStatus>();
  #position = 0;
  #asking: Promise<unknown> = Promise.resolve();
  #interrupted: { readonly task: string; readonly thrown: unknown } | undefined;

  constructor(host: Host, history: Promise<SeenTurn[]>, first: GraphCall, key: string | undefined) {
    super(host);
    this.#key = key;
    this.session = history.then((turns) => this.#open(turns, first));
  }

  /** Throws LangGraph's interrupt if the call must wait. */
  async execute(call: GraphCall): Promise<CallStatus> {
    await this.session;
    // Digests end in any order, and new calls must keep the model's.
    const handle = this.#earlier.size > 0 && (await handleOf(call));
    // Runs of version 1 have numbered handles.
    const isSame = (one: CallStatus): boolean =>
      one.handle === handle ||
      (/#\d+$/.test(one.handle) && one.tool === call.tool && one.id === (call.id ?? one.id));
    const earlier = [...this.#earlier].findLast(isSame);
    this.#earlier.delete(earlier!);
    const status = await this.run(call, { status: earlier });
    if (this.#interrupted?.task === call.task) throw this.#interrupted.thrown;
    // Another task is asking. This one has nothing to ask, and runs again when that one does.
    if (!status.ending) throw new (await import('@langchain/langgraph')).GraphInterrupt([]);
    return status;
  }

  protected override lacksSibling(session: Session, calls: readonly GraphCall[]): boolean {
    const asker = session.noted(ASKER);
    if (!asker) return super.lacksSibling(session, calls);
    return this.#position === 0 && !calls.some(({ task }) => task === asker);
  }

  protected async settle(session: Session, calls: readonly Arrival<GraphCall>[]): Promise<void> {
    await (this.#asking = this.#asking.then(async () => {
      const waiting = session.noted(ASKER) ? undefined : calls.find(({ status }) => !status!.ending);
      const asker = calls.find(({ task }) => session.noted(noteOf(task))) ?? waiting;
      if (!asker || this.#interrupted) return;
      if (waiting)
        await addPaused(this.host, {
          key: await this.#digest(),
          run: session.id,
          call: waiting.status!.index,
        });
      const asking = session.hold(() => asker.scope(() => this.#ask(session, asker)));
      await asking.catch((thrown: unknown) => (this.#interrupted = { task: asker.task, thrown }));
    }));
  }

  async #ask(session: Session, asker: GraphCall): Promise<void> {
    // Loaded only inside a graph, so that LangChain alone is enough for the rest.
    const { interrupt } = await import('@langchain/langgraph');
    const note = (asked: Asked): void =>
      session.note(noteOf(asker.task), JSON.parse(JSON.stringify(asked)) as Json);
    if (!session.noted(ASKER)) session.note(ASKER, asker.task);
    for (; ; this.#position++) {
      const asked = (session.noted(noteOf(asker.task)) ?? []) as unknown as Asked;
      const isNew = this.#position >= asked.length;
      const question = isNew ? session.interrupts[0] : asked[this.#position];
      if (question === undefined) return;
      if (isNew) note([...asked, question]);
      const answer: unknown = interrupt(question);
      // If a new question does not throw, LangGraph holds an answer to one that this run never asked.
      if (isNew) note([...asked, null]);
      else if (question) await session.resume({ [question.id]: answer }, signalOf(this.host, [asker]));
    }
  }

  async #open(history: readonly SeenTurn[], { id, task, tool, args }: GraphCall): Promise<Session> {
    const { host } = this;
    if (this.#key === undefined) return this.open(history, () => false);
    // A checkpointer stores every answer, so a password never goes that way.
    const pauses: Terms['pauses'] = ({ kind, inputType }, hasHandler) =>
      kind === 'approval'
        ? host.options.approvals !== 'onInterrupt'
        : !hasHandler && inputType !== 'password';
    const paused = (await findPaused(host, 2, await this.#digest())).at(-1);
    const released =
      paused || host.options.dryRun
        ? undefined
        : (await findPaused(host, 1, id ?? `${task} ${tool} ${JSON.stringify(args)}`)).at(-1);
    const run = (paused ?? released)?.run;
    const session = run === undefined ? undefined : await reopen(host, run, { ...host.options, pauses });
    // Version 1 knows a call only by its id, which a later step may use again.
    const isReused = released && session?.call(released.call).ending && !session.noted(noteOf(task));
    if (!session || isReused) return this.open(history, pauses);
    for (const status of session.lastTurn) if (!status.isAdded) this.#earlier.add(status);
    return session;
  }

  #digest(): Promise<string> {
    return digest(this.#key, !!this.host.options.dryRun);
  }
}

function noteOf(task: string): string {
  return `langgraph:${task}`;
}
