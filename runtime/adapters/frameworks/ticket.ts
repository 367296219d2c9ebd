import type { LocalRun } from '../../call/engine.js';
import { showCall } from '../../call/present.js';
import type { Call } from '../../graph/journal.js';
import type { Ending } from '../../graph/records.js';
import type { CallOutcome, Interrupt } from '../../host.js';

/** One call of a framework, in the run that holds it. All its state is the journal's. */
export class Ticket {
  readonly run: LocalRun;
  readonly call: Call;

  constructor(run: LocalRun, call: Call) {
    this.run = run;
    this.call = call;
  }

  get outcome(): CallOutcome {
    const { run, call } = this;
    return showCall(call, !call.ending && run.driver.pathOf(call).isInDoubt, run.executor);
  }

  get isWaiting(): boolean {
    return !this.call.ending && !this.run.driver.pathOf(this.call).isInDoubt;
  }

  /** Its own open questions. */
  get interrupts(): Interrupt[] {
    return this.call.ending ? [] : this.run.driver.pathOf(this.call).interrupts;
  }

  /** The id of its approval, once that has been asked for, whether or not it is still open. */
  get approvalId(): string | undefined {
    return [...(this.call.questions?.values() ?? [])].find(({ kind }) => kind === 'approval')?.id;
  }

  /** Ends a call that has not started. */
  async refuse(ending: Ending): Promise<void> {
    const { run, call } = this;
    await run.hold(async () => {
      if (!call.started) run.driver.end(call, ending);
      await run.driver.settle([call.turn], () => undefined);
    });
  }
}
