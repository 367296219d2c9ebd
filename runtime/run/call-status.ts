import { showArgs, showEnding } from '../call/events.js';
import { type Ending, unknownOutcome } from '../call/job.js';
import type { CallOutcome, Interrupt } from '../host.js';
import type { Sealed } from '../secrets/sealed.js';
import type { ToolGraph } from '../tool/graph.js';
import type { Call } from './journal.js';
import type { Run } from './run.js';

/** The key of the run behind a session, and of the call behind a status. Only `run/` uses it. */
export const INNER = Symbol.for('toolwright.inner');

/** A live view of one call of a session. */
export class CallStatus {
  readonly [INNER]: Call;
  readonly #run: Run;
  /** Its position in its run. */
  readonly index: number;
  readonly id: string;
  readonly tool: string;
  readonly handle: string;

  constructor(run: Run, call: Call) {
    this[INNER] = call;
    this.#run = run;
    this.index = call.index;
    this.id = call.id;
    this.tool = call.tool.name;
    this.handle = call.handle;
  }

  /** Valid, repaired and redacted. Absent when the call was refused before they were read. */
  get args(): Sealed | undefined {
    return this[INNER].planned.args;
  }

  /** The arguments, if a person put them in place of the planner's. */
  get edited(): Sealed | undefined {
    return this[INNER].edited;
  }

  get graph(): ToolGraph {
    return this.#run.scheduler.graph;
  }

  get maxResultChars(): number {
    return this.#run.setup.maxResultChars ?? Infinity;
  }

  /** The runtime added it for a consumer. */
  get isAdded(): boolean {
    return !!this[INNER].planned.added;
  }

  /** Which call of its tool this is, from 1, leaving out those that were turned away. */
  get rank(): number {
    return this[INNER].rank;
  }

  get hasStarted(): boolean {
    return !!this[INNER].started;
  }

  get isInDoubt(): boolean {
    return this.#run.isInDoubt(this[INNER]);
  }

  /** How it ended, redacted; for a call in doubt, `outcome_unknown`. Absent while it waits or runs. */
  get ending(): Ending | undefined {
    return this[INNER].ending ?? (this.isInDoubt ? unknownOutcome(this.tool) : undefined);
  }

  /** A fresh copy for the host. */
  get outcome(): CallOutcome {
    const { id, tool, ending } = this;
    const { approvedBy, planned } = this[INNER];
    const { vault } = this.#run.executor;
    return Object.assign(
      { id, tool, args: showArgs(planned, vault) },
      approvedBy !== undefined && { approvedBy },
      ending ? showEnding(ending, vault) : { status: 'waiting' as const },
    );
  }

  /** Its open questions, and those of the agents that work for it. */
  get interrupts(): Interrupt[] {
    return this[INNER].ending ? [] : this.#run.pathOf(this[INNER]).interrupts;
  }
}
