import { type CallStatus, noteWrite, type OfferCall, type Session } from '../../run/index.js';
import { howOf, isWrite, lineOf } from './results.js';

/** Keeps the notes in the caller's journal from which its model hears of a script's writes. */
export class WriteNotes {
  readonly #call: OfferCall;
  readonly #session: Session;
  /** By call id, the writes whose notes may still change, each with its number among all the writes. */
  readonly #open = new Map<string, readonly [call: CallStatus, nth: number]>();
  #seen = 0;
  #writes = 0;

  constructor(call: OfferCall, session: Session) {
    this.#call = call;
    this.#session = session;
  }

  /** Unless the run `isAtRest`, a write that has not started may start before the next note is stored. */
  update(isAtRest = false): void {
    const { header, calls } = this.#session;
    for (const call of calls.slice(this.#seen))
      if (isWrite(call) && !header.dryRun) this.#open.set(call.id, [call, this.#writes++]);
    this.#seen = calls.length;
    for (const [call, nth] of this.#open.values()) this.#note(call, nth, isAtRest);
  }

  ended(callId: string): void {
    const write = this.#open.get(callId);
    if (write) this.#note(...write, false);
  }

  /** For a script whose own result or report tells the model. */
  withdraw(): void {
    this.#open.clear();
    if (this.#writes > 0) noteWrite(this.#call.session, this.#call.delegation.call, 0, null);
  }

  #note(call: CallStatus, nth: number, isAtRest: boolean): void {
    const { session: caller, delegation } = this.#call;
    const hasEnded = !!call.ending && !call.isInDoubt;
    if (hasEnded) this.#open.delete(call.id);
    const isUntouched = !call.hasStarted && (hasEnded || isAtRest);
    const line = lineOf(call, hasEnded ? howOf(call) : 'not finished, and it may have taken effect');
    if (noteWrite(caller, delegation.call, nth, isUntouched ? '' : `\n${line}`)) void caller.flush();
  }
}
